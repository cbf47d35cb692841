import numpy as np
import pyarrow as pa
import pytest

from owl2vec_spark.config import Settings
from owl2vec_spark.data import hierarchy
from owl2vec_spark.prediction.problem import Fitting, Problem
from owl2vec_spark.prediction.ranker import fitting, folds, network
from owl2vec_spark.prediction.ranker.calibration import Calibration
from owl2vec_spark.prediction.ranker.examples import Examples, Mark
from owl2vec_spark.prediction.ranker.shortlists import shortlists
from owl2vec_spark.prediction.tasks import TASKS, candidates_of, positives
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Mapped
from tests.samples import graph

TASK = TASKS["subsumption"]


def problem_of(whole, **options):
    pairs = positives(whole, TASK)
    return Problem(Settings.of(**options), whole, None, candidates_of(whole), pairs, pairs[:0])


def linked(seen):
    return {frozenset(ends) for ends in hierarchy.ends(seen.links).tolist()}


@pytest.mark.parametrize("are_new", [False, True])
def test_neither_a_folds_index_nor_its_encoder_sees_what_it_hides(monkeypatch, are_new):
    axiom = ':C{0} rdfs:subClassOf :C{1} ; skos:definition "no {0}" . :C{1} :has_subclass :C{0} .'
    problem, seen = problem_of(graph(" ".join(axiom.format(n, n // 3) for n in range(1, 120)))), []

    def index(problem, left, texts, taught, candidates, real=fitting._index):
        seen.append((left, taught, made := real(problem, left, texts, None, candidates)))
        made.groups = ("graph", "text")
        return made

    monkeypatch.setattr(fitting, "_vectors", lambda problem, taught: taught)
    monkeypatch.setattr(fitting, "_index", index)
    monkeypatch.setattr("owl2vec_spark.spark.dataflow.cores", lambda: 1)
    assert fitting.fit_reranker(
        Fitting(Flow(), problem.settings, Mapped(problem)), are_new
    ).networks
    rounds = folds.draw_rounds(
        problem.positives, problem.candidates, are_new, problem.settings.seed
    )
    drawn = [fold for some in rounds for fold in some]
    for fold, (left, taught, made) in zip(drawn, seen, strict=True):
        for it in (left, taught):
            assert not linked(it) & set(map(frozenset, fold.answers.tolist()))
            if are_new:
                assert not set(fold.heads) & {*it.annotations["node"].to_pylist()}.union(
                    *linked(it)
                )
        assert (
            made.is_visible[fold.heads].all() != are_new == (not made.is_visible[fold.heads].any())
        )
    assert {head for fold in drawn for head in fold.answers[:, 0]} == set(problem.positives[:, 0])


def test_a_hidden_terms_children_lie_under_its_parent():
    whole = graph(" ".join(f":C{n + 1} rdfs:subClassOf :C{n} ." for n in range(4)))
    node = {row["label"]: at for at, row in enumerate(whole.nodes.to_pylist())}
    fold = folds.Fold(np.array([node["C2"], node["C3"]]), None, True, None)
    left = hierarchy.pairs(folds.without(whole, [fold], TASK).links, "subclass")
    assert left.tolist() == [[node["C1"], node["C0"]], [node["C4"], node["C1"]]]


def test_a_label_is_reworded_as_other_links_and_the_hierarchy_suggest():
    labels = [
        "glucose",
        "hexose",
        "red wine",
        "wine bottle",
        "red lamp",
        "lamp bottle",
        "hexose cup",
    ]
    text = " ".join(f':C{at} a owl:Class ; rdfs:label "{it}" .' for at, it in enumerate(labels))
    whole = graph(text + ":C0 rdfs:subClassOf :C1 . :C2 rdfs:subClassOf :C3 .")
    index = fitting.index_of(problem_of(whole, features="text"))
    heads = index.new(pa.array(["glucose cup", "red lamp"]), pa.array(["", ""]))
    ((_, lists),) = shortlists(index, heads)

    def found(row, name):
        tails = lists.tails[row, (lists.features[name][row] > 0) & lists.is_listed[row]]
        return whole.nodes["label"].take(tails).to_pylist()

    assert found(0, "generalised") == ["hexose cup"] and found(1, "generalised") == []
    assert found(1, "rewording") == found(1, "parent rewording") == ["lamp bottle"]


def test_the_gradients_are_those_of_the_loss():
    random = np.random.default_rng(0)
    layers = [(random.normal(size=(a, b)), random.normal(size=b)) for a, b in ((3, 5), (5, 1))]
    own, inputs = network.Network(layers), random.normal(size=(12, 3))
    is_answer = np.array([[1, 0, 0, 0], [0, 0, 0, 0], [0, 1, 1, 0]], bool)
    rivalry = random.random((3, 4)) * ~is_answer

    def loss():
        odds = np.exp(own.scores(inputs).reshape(3, 4))
        rivals = 1 + (odds * rivalry).sum(axis=1, keepdims=True)
        return np.log(1 + rivals / odds)[is_answer].sum() + np.log(rivals[1, 0])

    *activations, scores = own._activations(inputs)
    slopes = network._slopes(scores.reshape(3, 4), rivalry, is_answer).reshape(-1, 1)
    parameters = (part for layer in layers for part in layer)
    for values, found in zip(parameters, network._gradients(own, activations, slopes), strict=True):
        for at in np.ndindex(values.shape):
            before = loss()
            values[at] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(found[at], abs=1e-3)


@pytest.mark.parametrize("share", [0.05, 0.4])
def test_the_share_of_terms_that_lack_a_link_is_estimated(share):
    random, size = np.random.default_rng(0), 6000
    is_hidden = np.arange(size) % 2 == 0
    lacks = is_hidden | (random.random(size) < share)
    scores = random.normal(np.stack([np.where(lacks, 3, -3), np.full(size, -9)], axis=1), 1.5)
    marks = np.stack([np.where(is_hidden, Mark.ANSWER, Mark.WRONG), np.full(size, Mark.WRONG)], 1)
    examples = Examples(None, marks, np.ones((size, 2)), is_hidden * 1, np.zeros(size, bool))
    chances = Calibration.fit(scores, examples, False).of_lacking(scores, marks > 0, np.zeros(size))
    assert chances[~is_hidden].mean() == pytest.approx(share, rel=0.2)
    assert chances[lacks].mean() > 0.8
