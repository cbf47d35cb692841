"""Stages with stand-in work: each writes its key into its outputs."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from owl2vec_spark.errors import InputError, OWL2VecError
from owl2vec_spark.runs import stages as module
from owl2vec_spark.runs.run import OUTPUTS, Run
from owl2vec_spark.runs.stages import Stages

COMMANDS = {
    "project": ["project"],
    "walk": ["project", "walk"],
    "corpus": ["project", "corpus"],
    "embed": ["project", "corpus", "train", "vectors"],
}


def command(name, folder, key="a", then=lambda stage: None, **keys):
    run = Run(folder)
    with Stages(run, trains=name == "embed") as stages:
        for stage in COMMANDS[name]:

            def work(stage=stage):
                then(stage)
                stages.begin(stage)
                (run / OUTPUTS[stage][0] / "data").write_bytes(keys.get(stage, key).encode())
                return {}

            stages(stage, keys.get(stage, key), work)
        return stages.finish({"format_version": 1, "settings": name, "stages": stages.records})


def held(folder):
    return {path.parent.name: path.read_text() for path in folder.glob("*/data")}


def computed(manifest):
    return [name for name, record in manifest["stages"].items() if not record["reused"]]


def test_a_shorter_command_keeps_a_finished_run_whole(tmp_path):
    command("embed", tmp_path)
    before = held(tmp_path)
    for name in ("walk", "project", "corpus"):
        manifest = command(name, tmp_path, walk="other")
        assert held(tmp_path) == before | {"walks": "other"}
        assert list(manifest["stages"]) == ["project", "walk", "corpus", "train", "vectors"]
        assert manifest == Run(tmp_path).manifest() and manifest["settings"] == "embed"
    assert computed(command("embed", tmp_path)) == []


@pytest.mark.parametrize(("name", "stage"), [("walk", "project"), ("corpus", "corpus")])
def test_a_shorter_command_never_outdates_a_model(tmp_path, name, stage):
    manifest, before = command("embed", tmp_path), held(tmp_path)
    with pytest.raises(InputError, match="holds vectors"):
        command(name, tmp_path, **{stage: "other"})
    assert (Run(tmp_path).manifest(), held(tmp_path)) == (manifest, before)


def test_with_no_model_only_outdated_stages_go(tmp_path):
    command("corpus", tmp_path)
    assert command("walk", tmp_path)["settings"] == "corpus"
    assert held(tmp_path) == {"triples": "a", "walks": "a", "corpus": "a"}
    assert list(command("project", tmp_path, "b")["stages"]) == ["project"]
    assert held(tmp_path) == {"triples": "b"}


def test_vectors_are_made_again_from_tokens_that_were(tmp_path):
    def die(stage):
        if stage == "vectors":
            raise KeyboardInterrupt

    command("embed", tmp_path)
    (tmp_path / "tokens/data").write_text("damaged")
    with pytest.raises(KeyboardInterrupt):
        command("embed", tmp_path, then=die)
    assert computed(command("embed", tmp_path)) == ["vectors"]


def test_changed_code_outdates_its_own_stage(tmp_path, monkeypatch):
    command("embed", tmp_path)
    digest = module.code_digest
    monkeypatch.setattr(module, "code_digest", lambda *it: digest(*it) + "+" * ("training" in it))
    assert computed(command("embed", tmp_path)) == ["train", "vectors"]


def test_jobs_at_once_take_turns(tmp_path):
    inside, most = set(), []

    def job(key):
        def then(stage):
            inside.add(key)
            time.sleep(0.02)
            most.append(len(inside))
            if stage == "vectors":
                inside.remove(key)

        command("embed", tmp_path / "run", key, then)

    with ThreadPoolExecutor(3) as jobs:
        list(jobs.map(job, "abc"))
    assert most == [1] * 12 and len(set(held(tmp_path / "run").values())) == 1
    assert not list(tmp_path.glob("run/*lock*"))


def test_a_job_gives_up_waiting(tmp_path):
    with Stages(Run(tmp_path)), pytest.raises(OWL2VecError, match="Another job"):
        Stages(Run(tmp_path), wait=0).__enter__()


@pytest.mark.parametrize(
    ("error", "stage", "left"),
    [(OSError, "project", 0), (InputError, "train", 0), (OSError, "train", 2)],
)
def test_a_new_run_that_fails_keeps_only_what_a_rerun_can_use(tmp_path, error, stage, left):
    def fail(at):
        (tmp_path / "new/run/owl2vec-scratch").mkdir(exist_ok=True)
        if at == stage:
            raise error("failed")

    with pytest.raises(error, match="failed"):
        command("embed", tmp_path / "new/run", then=fail)
    assert len(held(tmp_path / "new/run")) == left and (tmp_path / "new").exists() == bool(left)
    assert not list(tmp_path.rglob("*lock*"))


def test_a_run_is_never_written_over_its_input_or_into_another(tmp_path):
    command("embed", tmp_path)
    with pytest.raises(InputError, match="is an input"):
        Stages(Run(tmp_path), inputs=str(tmp_path / "edges"))
    with pytest.raises(InputError, match="among the files"):
        command("embed", tmp_path / "embeddings/inner")
    with pytest.raises(InputError, match="Cannot write"):
        (tmp_path / "file").touch()
        command("embed", tmp_path / "file/run")
