import pytest

from owl2vec_spark.config import Settings
from owl2vec_spark.config.files import read_config
from owl2vec_spark.errors import InputError

INI = """# a remark
[BASIC]
ontology_file = data/100% food.owl

[DOCUMENT]
cache_dir = ./cache/
ontology_projection = yes
projection_only_taxonomy = no
multiple_labels = yes
avoid_owl_constructs = no
axiom_reasoner = none
walker = wl
walk_depth = 4
URI_Doc = yes
Lit_Doc = no
Mix_Doc = yes
Mix_Type = all

[MODEL]
embed_size = 50
iteration = 7
window = 3
min_count = 2
negative = 5
seed = 1
epoch = 100
"""


@pytest.fixture
def options(tmp_path):
    def options(text):
        (tmp_path / "default.cfg").write_bytes(text.encode())
        return read_config(tmp_path / "default.cfg")

    return options


def test_each_key_is_mapped_or_named(options, caplog):
    found = options(INI)
    assert (found.pop("input"), found.pop("output")) == (["data/100% food.owl"], "./cache/output")
    assert Settings.of(**found) == Settings.of(
        graph="projection",
        reverse_edges=True,
        taxonomy_only=False,
        synonyms=True,
        walker="wl",
        walk_depth=4,
        documents=("structure", "combined"),
        combined="all",
        vector_size=50,
        epochs=7,
        window=3,
        min_count=2,
        negative=5,
        alpha=0.025,
        sample=1e-3,
        seed=1,
    )
    (warning,) = caplog.messages
    assert warning.endswith("no effect: avoid_owl_constructs, epoch.")


def test_a_folder_a_pretrained_model_and_no_projection(options, caplog):
    text = INI.replace("ontology_file", "embedding_dir = out\nontology_dir")
    found = options(text.replace("projection = yes", "projection = no") + "pre_train_model = w2v")
    assert (found["graph"], found["output"]) == ("mapping", "out")
    assert (found["pretrained"], found["epochs"], found["vector_size"]) == ("w2v", 100, 50)
    assert "cache_dir, projection_only_taxonomy, avoid_owl_constructs, iteration" in caplog.text


def test_as_people_save_it(options):
    untidy = INI.replace("= yes", "=  Yes  # on").replace("\nwindow", "\n\twindow")
    assert options("\ufeff" + untidy.replace("\n", "\r\n")) == options(INI)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("window = 3", "window = three", "window takes a whole number, not 'three'"),
        ("URI_Doc = yes", "URI_Doc = maybe", "URI_Doc takes yes or no"),
        ("_Doc = yes", "_Doc = no", "must be yes"),
        ("seed = 1", "seed = 1\nSeed = 2", "two values"),
        ("seed = 1", "seed", "line 25"),
    ],
)
def test_faults_are_named(options, old, new, cause):
    with pytest.raises(InputError, match=rf"(?s)default\.cfg.*{cause}"):
        options(INI.replace(old, new))


def test_toml_is_still_toml(options):
    assert options('Walk-Depth = 2\ninput = "a.owl"') == {"walk_depth": 2, "input": ["a.owl"]}


def test_the_reference_s_reasoners_are_ours(options):
    assert (
        Settings.of(reasoner=options(INI.replace("= none", "= elk"))["reasoner"]).reasoner == "elk"
    )
