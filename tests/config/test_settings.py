import dataclasses
import tomllib

import pytest

from owl2vec_spark.config import Settings
from owl2vec_spark.config.presets import PRESETS
from owl2vec_spark.errors import InputError
from tests.conftest import ROOT


def test_an_option_beats_the_file_which_beats_the_preset(tmp_path):
    (tmp_path / "c.toml").write_text('preset = "paper"\nwindow = 2\nepochs = 2\n')
    settings = Settings.of(config=tmp_path / "c.toml", epochs=1)
    assert (settings.graph, settings.window, settings.epochs) == ("mapping", 2, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vector_sise": 3}, "Did you mean vector_size"),
        ({"walker": "drunk"}, "one of random, wl"),
        ({"epochs": "3"}, "whole number"),
        ({"epochs": 0}, "at least 1"),
        ({"literals": "yes"}, "true or false"),
        ({"alpha": float("nan")}, "a number"),
        ({"documents": []}, "at least one"),
        ({"preset": "papre"}, "one of paper"),
    ],
)
def test_a_bad_setting_says_what_it_takes(options, message):
    with pytest.raises(InputError, match=message):
        Settings.of(**options)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_fixes_the_papers_training(preset):
    settings = Settings.of(preset)
    assert (settings.negative, settings.epochs, settings.tokenizer) == (25, 10, "paper")


def test_the_defaults_file_lists_every_setting_at_its_default():
    path = ROOT / "conf" / "defaults.toml"
    assert Settings.of(config=path) == Settings()
    listed = tomllib.loads(path.read_text())
    for field in dataclasses.fields(Settings):
        assert field.name in listed or f"\n# {field.name} = " in path.read_text()


@pytest.mark.parametrize("path", sorted((ROOT / "conf").glob("*.toml")), ids=lambda path: path.name)
def test_shipped_config_files_are_valid(path):
    assert isinstance(Settings.of(config=path), Settings)
