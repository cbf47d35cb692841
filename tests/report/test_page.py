"""The page as a reader meets it, in headless Chromium."""

import pyarrow as pa
import pytest

from owl2vec_spark import embed
from owl2vec_spark.data import schemas
from owl2vec_spark.evaluation.metrics import Metrics
from owl2vec_spark.model import OWL2VecModel
from owl2vec_spark.pipeline.embedding import run_until
from owl2vec_spark.report import atlas
from owl2vec_spark.report.writing import write_report
from owl2vec_spark.spark.session import LazySession
from owl2vec_spark.suggestions.sheets import write_sheet
from tests.samples import QUICK, ontology

EX = "http://example.org/zoo#"


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report offline. The test fails on a request or an error in the page."""
    context, faults, path = browser.new_context(offline=True), [], tmp_path / "report.html"

    def visit(model, suggestions=None, width=1200):
        write_report(model, path, suggestions)
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on(
            "request", lambda it: it.url.partition("#")[0] == path.as_uri() or faults.append(it.url)
        )
        page.on("pageerror", faults.append)
        page.on("console", lambda it: it.type == "error" and faults.append(it.text))
        page.goto(path.as_uri())
        page.wait_for_selector("#status", state="hidden")
        return page

    yield visit
    context.close()
    assert faults == []


def look_up(page, query):
    page.fill("#search", query)
    page.press("#search", "Enter")
    return page.text_content("#term h2")


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def span(page):
    return page.evaluate("map.layout.xaxis.range[1] - map.layout.xaxis.range[0]")


def test_search_and_map(visit, versions):
    page = visit(versions[0])
    assert page.evaluate("map.data[0].type") == "scattergl"
    assert page.evaluate("map.data.flatMap(trace => trace.x).length") == len(versions[0])
    assert {"bird 13", "fish 13"} < set(texts(page, "#legend button"))
    assert "this is the first" in page.text_content("#refresh")
    look_up(page, "fish")
    assert "Lives in water." in page.text_content("#term")
    for query in ("BIRD number 0", "ex:bird0", EX + "bird0", "rotkehlchen", "ZOO:0000077"):
        assert look_up(page, "fish") == "fish"
        assert look_up(page, query) == "bird number 0"
    assert "A bird that sings at dawn." in page.text_content("#term")
    assert texts(page, "#parents b") == ["bird"]
    cosines = [float(text) for text in texts(page, "#neighbours .row > small")]
    expected = [it.similarity for it in versions[0].similar("ex:bird0")]
    assert cosines == pytest.approx(expected, abs=1e-3)
    assert "--suggestions" in page.text_content("#suggestions")

    ring = page.locator("#overlay .ring.chosen").bounding_box()
    x, y = ring["x"] + ring["width"] / 2, ring["y"] + ring["height"] / 2
    page.mouse.move(x, y)
    assert "ex:bird0" in page.wait_for_selector("#tooltip").text_content()
    page.evaluate("term.replaceChildren()")
    page.mouse.click(x, y)
    assert page.text_content("#term h2") == "bird number 0"
    before = span(page)
    page.click("#zoom-in")
    assert span(page) == pytest.approx(before / 2)
    page.mouse.move(x, y)
    page.mouse.wheel(0, -300)
    page.wait_for_function(
        "w => map.layout.xaxis.range[1] - map.layout.xaxis.range[0] < w", arg=before * 0.49
    )
    page.fill("#search", "no such thing")
    assert page.text_content("#results") == "0 matches"


def test_suggestions_changes_and_markup_on_a_phone(visit, model, markup, tmp_path):
    rows = [
        {"term": EX + "eel", "suggestion": EX + "bird", "score": 0.1, "evidence": ""},
        {"term": EX + "eel", "suggestion": EX + "odd", "score": 0.8, "evidence": markup},
        {"term": "sea horse", "suggestion": EX + "fish", "score": 0.9, "evidence": ""},
    ]
    blank = {"rank": 1, "term_label": "", "suggestion_label": "", "relation": "", "accept": ""}
    table = pa.Table.from_pylist([row | blank for row in rows], schemas.SUGGESTIONS)
    write_sheet(table, tmp_path / "sheet.csv")
    page = visit(model, tmp_path / "sheet.csv", width=360)
    assert f"{markup} 13" in texts(page, "#legend button")
    assert look_up(page, "sea horse") == "sea horse"
    assert texts(page, "#suggestions b") == ["fish"]

    assert texts(page, "#changes b") == ["eel"]
    page.click("#changes button.row")
    assert texts(page, "#suggestions b") == [markup, "bird"]
    assert texts(page, "#suggestions .detail") == [markup]
    page.click("#suggestions button")
    assert page.text_content("#term h2") == page.text_content(".name.chosen") == markup
    assert page.locator("img").count() == 0
    assert page.evaluate("window.ran") is None

    page.click("text=1 removed")
    assert texts(page, "#changes b") == ["fish number 1"]
    page.click("text=1 relabelled")
    assert texts(page, "#changes .detail") == ["was: fish number 0"]
    page.click("text=1 moved")
    assert texts(page, "#changes .detail") == ["from bird to fish"]
    kept = page.evaluate("drift.firstChild.data.flatMap(it => it.y).reduce((a, b) => a + b)")
    assert kept == len(model) - 1
    for way in ("change", "drift"):
        page.select_option("#colouring", way)
        assert "added 1" in texts(page, "#legend button")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_term_has_an_address_and_takes_the_focus(visit, model):
    page = visit(model)
    look_up(page, "bird-number 3")
    assert (
        page.url.endswith("#term=ex:bird3")
        and page.evaluate("document.activeElement.tagName") == "H2"
    )
    page.click("#parents button")
    for move, title in (
        (page.go_back, "bird number 3"),
        (page.reload, "bird number 3"),
        (page.go_back, "Explore the map"),
    ):
        move()
        page.wait_for_selector(f"#term h2:text-is('{title}')")


def test_a_refresh_shows_each_terms_past_and_counts_it_alike(visit, model):
    page = visit(
        model,
        pa.table(
            {
                "term": [EX + "eel", EX + "fish1"],
                "suggestion": [EX + "bird"] * 2,
                "score": [1e-5, 0.5],
            }
        ),
    )
    assert texts(page, "#best b") == ["fish number 1", "eel"]
    assert texts(page, "#best .row > small") == ["0.500", "< 0.001"]
    page.click("#best button")
    assert "not in this version · removed" in page.text_content("#term .note")
    for query, past in (("trout", "was: fish number 0"), ("bird number 0", "from bird to fish")):
        look_up(page, query)
        assert past in page.text_content("#since-the-last-version")
    page.select_option("#colouring", "change")
    listed = {" ".join(it.split()[::-1]) for it in texts(page, "#changes > .chip")}
    assert set(texts(page, "#legend button")) == listed - {"removed 1"}
    page.click("#legend button")
    page.wait_for_function("map.data.flatMap(trace => trace.x).length === 1")


def test_the_genus_of_a_definition_is_no_parent(visit, tmp_path):
    text = """:b rdfs:subClassOf :top . :c rdfs:subClassOf :b ; rdfs:label "תהליך (2)" ;
        owl:equivalentClass [ owl:intersectionOf ( :top [ a owl:Restriction ; owl:onProperty :r ; owl:someValuesFrom :b ] ) ] ."""
    page = visit(embed(LazySession(), ontology(text), tmp_path / "run", **QUICK))
    look_up(page, "top")
    assert texts(page, "#children b") == ["b"]
    look_up(page, "תהליך")
    assert (texts(page, "#parents b"), texts(page, "#defined-as-a-kind-of b")) == (["b"], ["top"])
    assert page.evaluate("getComputedStyle(document.activeElement).direction") == "rtl"


def test_metrics_counts_and_timings(visit, evaluation):
    page, manifest = visit(evaluation), evaluation.manifest
    metrics = Metrics((evaluation.run / "metrics.json").read_json())
    assert texts(page, "#metrics tr > *") == [cell for row in metrics.rows() for cell in row]
    assert f"logistic {metrics['mrr']:.3f}" in page.text_content("header #headline")
    bars = page.evaluate("document.getElementById('metrics-chart').data")
    assert [bar["name"] for bar in bars] == ["logistic", *metrics["baselines"]]
    top = bars[0]["y"][0] + bars[0]["error_y"]["array"][0]
    assert top == pytest.approx(metrics["confidence_intervals"]["mrr"][1])
    assert f"tokens{manifest['counts']['tokens']:,}" in texts(page, "#counts tr")
    assert f"train{manifest['stages']['train']['seconds']:.1f}" in page.text_content("#timings")


def test_a_sample_is_stated_and_takes_terms_with_suggestions(visit, model, monkeypatch):
    monkeypatch.setattr(atlas, "MOST_TERMS", 2)
    terms = [EX + "eel", EX + "bird3"]
    page = visit(model, pa.table({"term": terms, "suggestion": [EX + "odd"] * 2, "score": [1, 0]}))
    assert f"sample of 2 of the {len(model)} terms" in page.text_content("#sample")
    look_up(page, "eel")
    assert texts(page, "#neighbours b") == ["bird number 3"]
    page.click("#parents button")
    assert "Not on the map" in page.text_content("#term")


def test_one_entity(visit, spark, model, tmp_path):
    source = tmp_path / "one.ttl"
    source.write_text(
        f"<{EX}a> a <http://www.w3.org/2002/07/owl#Class> ;"
        ' <http://www.w3.org/2000/01/rdf-schema#label> "lone wolf" .'
    )
    run_until("embed", spark, [str(source)], tmp_path / "run", model.settings)
    page = visit(OWL2VecModel.load(tmp_path / "run"))
    assert texts(page, "#legend button") == ["no parent or child 1"]
    assert look_up(page, "wolf") == page.text_content(".name.chosen") == "lone wolf"
    # As in a hidden frame, and then a resized one.
    for style, width in (("display: none", 600), ("width: 300px", 300)):
        page.evaluate("style => map.style.cssText = style", style)
        page.wait_for_function("width => map.layout.width === width", arg=width)
