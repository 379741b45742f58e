"""The pages and Neo4j Browser, in one Chromium."""

import json
import shutil
from contextlib import suppress
from datetime import date
from pathlib import Path

import pytest

import hetlink
from hetlink.browser.style import PREDICTION_COLOUR, USUAL_COLOURS
from tests.exploring.clinic import HOSTILE

playwright = pytest.importorskip("playwright.sync_api")

PHONE = {"width": 360, "height": 740}
LONG_NAME = "positive regulation of " * 4 + "transcription"
PREDICTED = f'svg g.relationship path.b-outline[fill="{PREDICTION_COLOUR}"]'
SMALLEST_TEXT = """() => Math.min(...[...document.body.querySelectorAll("*")]
    .filter(element => element.offsetParent).map(element => parseFloat(getComputedStyle(element).fontSize)))"""


@pytest.fixture(scope="module")
def chromium():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("There is no chromium on PATH.")
    with playwright.sync_playwright() as driver:
        context = driver.chromium.launch(executable_path=program).new_context()
        context.set_default_timeout(60_000)
        yield context


@pytest.fixture(scope="module")
def best(trained):
    """The best prediction. Its source gets a name full of markup, and each gene a long one."""
    best = trained.ensemble.predictions.iloc[0]
    trained.db.write("MATCH (n:Planted:Drug {identifier: $id}) SET n.name = $name", id=best["source"], name=HOSTILE)
    trained.db.write("MATCH (n:Planted:Gene) SET n.name = $name + n.identifier", name=LONG_NAME)
    return best


@pytest.fixture
def open_page(chromium):
    """Opens a file at a phone's width, and checks that it fetches nothing and fails in nothing."""
    page, events = chromium.new_page(), []
    page.set_viewport_size(PHONE)
    page.on("request", lambda request: request.url.startswith("file:") or events.append(request.url))
    page.on("pageerror", lambda error: events.append(error))
    page.on("console", lambda message: events.append(message.text))
    yield lambda file: (page.goto(file.as_uri()), page)[1]
    page.close()
    assert events == []


def check_readable(page):
    assert page.evaluate(SMALLEST_TEXT) >= 12
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert page.locator("img").count() == 0


def test_a_pairs_page_is_readable_on_a_phone_and_tells_strong_from_weak(trained, best, open_page, tmp_path):
    hetlink.explain(trained.db, best["source"], best["target"], html=tmp_path / "best.html")
    page = open_page(tmp_path / "best.html")
    check_readable(page)
    assert page.title().startswith(HOSTILE)
    for text in ("planted", trained.ensemble.run, date.today().isoformat(), LONG_NAME, "the score falls to"):
        assert text in page.inner_text("body")
    assert page.inner_text(".verdict .badge") == "strong"

    worst = hetlink.shortlist(trained.db, best["target"], limit=1000)["identifier"].iloc[-1]
    hetlink.explain(trained.db, worst, best["target"], html=tmp_path / "worst.html")
    assert open_page(tmp_path / "worst.html").inner_text(".verdict .badge") == "weak"

    [known] = trained.db.read("MATCH (a:Planted)-[:treats]->(b) RETURN a.identifier AS a, b.identifier AS b LIMIT 1")
    hetlink.explain(trained.db, *known.values(), html=tmp_path / "known.html")
    assert open_page(tmp_path / "known.html").inner_text(".known .step") == "treats"


def test_the_shortlists_page_sorts_filters_and_opens(trained, best, open_page, tmp_path):
    found = hetlink.shortlist(trained.db, best["target"], out=tmp_path / "list.html")
    page = open_page(tmp_path / "list.html")

    def shown():
        return page.locator("details:visible .name b").all_text_contents()

    assert shown() == list(found["name"])
    page.get_by_role("button", name="Rank").click()
    assert shown() == list(found["name"])[::-1]
    page.get_by_label("Hide obvious").check()
    assert shown() == list(found["name"][found["like"].isna()])[::-1] != list(found["name"])[::-1]
    page.get_by_label("Hide obvious").uncheck()
    page.get_by_label("Filter").fill(found["name"].iloc[-1].lower())
    assert found["name"].iloc[-1] in shown()
    assert len(shown()) < len(found)
    page.get_by_label("Filter").fill("")
    assert not page.locator(".mechanisms:visible").count()
    page.locator("summary").last.click()
    assert LONG_NAME in page.inner_text(".mechanisms:visible")
    check_readable(page)


class Browser:
    """A tab of Neo4j Browser. A script can outrun it and lose a click, so each step is tried again more slowly."""

    def __init__(self, page, invoke):
        self.page, self._invoke = page, invoke

    def follow(self, *options, shown):
        """Go to the link of `hetlink browse`, sign in, and run what it has ready."""
        result, page = self._invoke("browse", "--no-open", *options), self.page
        password = Path(result.stderr.partition("password in ")[2].splitlines()[0]).read_text()
        assert password not in result.output
        for pause in (500, 3000, 10_000):
            with page.expect_event("load"):  # a link that Browser ignores fails here
                page.goto(result.stdout.strip(), wait_until="commit")
            with suppress(playwright.TimeoutError):
                page.get_by_test_id("password").wait_for()
                page.wait_for_timeout(pause)
                page.get_by_test_id("password").fill(password)
                page.get_by_test_id("connect").click()
                page.get_by_text("You are connected").first.wait_for(timeout=20_000)
                page.wait_for_timeout(pause)
                page.get_by_test_id("editor-Run").click()
                return shown.first.wait_for(state="attached", timeout=30_000)
            text = page.inner_text("body")
            page.goto("about:blank")
        return pytest.fail(f"Browser never showed {shown}. It showed: {text}")

    def paste(self, text, shown):
        self.page.locator("#monaco-main-editor").click()
        self.page.keyboard.insert_text(text)
        self.page.wait_for_timeout(1000)
        self.page.get_by_test_id("editor-Run").click()
        shown.first.wait_for(state="attached")

    def edges(self, selector=PREDICTED):
        """The properties of each edge that is drawn, with its `width`."""
        script = "paths => paths.map(p => ({...p.__data__.propertyMap, width: parseFloat(p.style.strokeWidth)}))"
        return self.page.locator(selector).evaluate_all(script)


@pytest.fixture(scope="module")
def tab(chromium):
    tab = chromium.new_page()
    tab.add_init_script("localStorage.removeItem('neo4j.connections')")  # so that every link asks for the password
    return tab


@pytest.fixture
def browser(trained, neo4j_server, tab, invoke, monkeypatch):
    """The tests share one tab, so each link after the first is a second link in the same tab."""
    if neo4j_server.browser_url is None:
        pytest.skip("Only the local server is known to have Neo4j Browser.")
    [setting] = trained.db.read("SHOW SETTINGS 'server.directories.neo4j_home' YIELD value")
    monkeypatch.setenv("HETLINK_HOME", str(Path(setting["value"]).parent))
    monkeypatch.delenv("NEO4J_URI")
    return Browser(tab, invoke)


def test_a_nodes_candidates_are_drawn_by_strength_in_a_browser_that_has_no_style_yet(trained, best, browser):
    """That is also how Browser starts after its port has changed."""
    expected = hetlink.query(trained.db, "candidates", node=best["target"])
    browser.follow(best["target"], shown=browser.page.locator(PREDICTED))
    edges = sorted(browser.edges(), key=lambda edge: int(edge["reverse_rank"]))
    assert [edge["run"] for edge in edges] == [trained.ensemble.run] * len(expected)
    assert [float(edge["score"]) for edge in edges] == pytest.approx(list(expected["score"]), rel=0.05)
    assert [edge["width"] for edge in edges] == sorted({edge["width"] for edge in edges}, reverse=True)
    assert browser.page.locator(f'svg g.node circle[fill="{USUAL_COLOURS["Disease"]}"]').count() == 1


def test_the_evidence_has_its_predicted_edge_and_its_style_whatever_an_earlier_tab_stored(trained, best, browser):
    overwrite = """localStorage.setItem("neo4j.grass", JSON.stringify({"node.Disease": {"color": "#000000"}}))"""
    browser.page.add_init_script(overwrite)
    pair = f"--param=source={best['source']}", f"--param=target={best['target']}"
    browser.follow("--query", "evidence", *pair, shown=browser.page.locator('svg g.relationship path[fill="#A5ABB6"]'))
    assert [edge["run"] for edge in browser.edges()] == [trained.ensemble.run]
    assert browser.page.locator(f'svg g.node circle[fill="{USUAL_COLOURS["Disease"]}"]').count()


def test_a_link_carries_any_text_and_a_saved_query_is_pasted_as_printed(best, browser, invoke):
    cells = browser.page.get_by_role("cell")
    browser.follow("--query", f"RETURN {json.dumps(HOSTILE)} AS text", shown=cells.filter(has_text="& # %41 $limit"))
    printed = invoke("query", "candidates", "--show").stdout.replace("epilepsy syndrome", best["target"])
    line = next(line for line in printed.splitlines() if ":param" in line)
    browser.paste(line, browser.page.get_by_text("Successfully set your parameters"))
    browser.paste(printed, cells.filter(has_text=best["source"]))
