"""Every `sh` and `python` block of the manual runs, in the order of its page.

A `shell` block installs something or needs another machine. tests/cluster and test_install.py
run what they can of those.
"""

import re
import shlex
import shutil
import subprocess

import pytest

from owl2vec_spark.cli import main
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
GO_URL = "https://purl.obolibrary.org/obo/go.obo"


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S)


def run(page, spark, go=None):
    names = {"spark": spark}
    for language, code in blocks(page):
        assert language in ("sh", "python", "text") or page.name in ("README.md", "clusters.md")
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        for line in code.splitlines() if language == "sh" else ():
            if line.startswith("owl2vec-spark "):
                words = shlex.split(line, comments=True)[1:]
                main([str(go) if word == GO_URL else word for word in words])
            else:
                subprocess.run(line, shell=True, check=True)


@pytest.fixture(autouse=True)
def _checkout(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("page", [p for p in PAGES[1:] if blocks(p)], ids=lambda page: page.stem)
def test_the_examples_run(page, spark):
    run(page, spark)


@pytest.mark.slow
def test_the_readme_embeds_the_real_go(spark, ontologies, capsys):
    run(PAGES[0], spark, ontologies / "benchmark/go-2019-01-27.obo.gz")
    assert "apoptotic" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
