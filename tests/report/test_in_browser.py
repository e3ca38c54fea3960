"""The page, opened as a file in headless Chromium."""

import os
import re
import shutil

import pytest
from doc_pages import run_page
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

from onoma.report.explanation import NOT_IN_POOL

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1280,900",
]


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (browser and driver):
        pytest.skip("chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    profile = f"--user-data-dir={tmp_path_factory.mktemp('profile')}"
    for flag in [*FLAGS, profile, *["--no-sandbox"] * is_root]:
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as running:
        yield running


@pytest.fixture(scope="module")
def report(experiment, tmp_path_factory):
    """Made by the manual's commands, and taken away from the experiment."""
    places = {"OUT": experiment / "test", "REFERENCE": experiment / "stories.jsonl"}
    run_page("scoring.md#the-report", experiment, EXP=experiment, **places)
    return shutil.move(experiment / "report.html", tmp_path_factory.mktemp("alone") / "report.html")


@pytest.fixture
def page(chromium, report):
    chromium.get("about:blank")
    chromium.get(report.as_uri())
    yield chromium
    assert chromium.get_log("browser") == []  # no script error, and nothing refused or fetched


def shown(page, selector):
    return [each for each in page.find_elements(By.CSS_SELECTOR, selector) if each.is_displayed()]


def texts(page, selector):
    return [each.text for each in shown(page, selector)]


def test_scores_charts_and_causes(page):
    assert texts(page, "[data-rate=f1] b") == ["0.500"]
    assert texts(page, ".chart h3") == ["F1 against N", "F1 against threshold", "Calibration"]
    assert texts(page, ".causes td")[:2] == [NOT_IN_POOL, "1"]
    assert len(shown(page, ".chart .own circle")) == 2
    assert all("F1 0.500" in caption for caption in texts(page, ".chart figcaption")[:2])


def test_nothing_hides_in_a_tooltip(page):
    assert page.find_elements(By.CSS_SELECTOR, "[title], svg title") == []
    shown(page, ".story summary")[1].click()
    hit, miss, false_alarm = texts(page, ".notes li")
    assert re.fullmatch(
        r"0:01.0 Lukashénko hit. Was “luka shen koh”; probability \d.\d\d; listed name.", hit
    )
    assert miss.endswith(f"wuhan miss: {NOT_IN_POOL} (recognised as 'who hand').")
    assert "false alarm, where the reference has “astra zen ecka”" in false_alarm
    assert all(" to " in each for each in texts(page, ".scores small"))
    shown(page, ".chart summary")[0].send_keys(Keys.ENTER)
    assert "N = 8: 0.200 (0.100 to 0.300)" in texts(page, ".chart figcaption")[0]


def test_the_keyboard_shows_its_place(page):
    ring = "const e = document.activeElement; return [e.tagName, getComputedStyle(e).outline]"
    reached = set()
    for _ in range(30):
        webdriver.ActionChains(page).send_keys(Keys.TAB).perform()
        tag, outline = page.execute_script(ring)
        reached.add(tag)
        assert tag == "BODY" or {"solid", "2px"} <= set(outline.split())
    assert {"A", "a", "INPUT", "SUMMARY", "BUTTON"} <= reached


@pytest.mark.parametrize("tab", [0, 1])
def test_nothing_is_cut_off_at_400_pixels(page, tab):
    size = {"width": 400, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    shown(page, "nav a")[tab].click()
    too_wide = page.execute_script(
        "return [...document.querySelectorAll('html, .card, .card:not(.map) .scroll')]"
        ".filter((e) => e.scrollWidth > e.clientWidth + 1).map((e) => e.outerHTML.slice(0, 99))"
    )
    page.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert too_wide == []


def wait_until_in_view(page, selector):
    script = (
        "const box = document.querySelector(arguments[0])?.getBoundingClientRect();"
        "return box?.height > 0 && box.top >= 0 && box.top < innerHeight"
    )
    WebDriverWait(page, 5, 0.05).until(lambda _: page.execute_script(script, selector))


def test_back_returns_to_the_map_and_an_address_opens_its_story(page, report):
    shown(page, ".map a")[0].click()
    wait_until_in_view(page, "[id='test/document/one']")
    page.back()
    wait_until_in_view(page, "[id='test/map']")
    assert page.current_url.endswith("#test/map")
    page.get("about:blank")
    page.get(f"{report.as_uri()}#new/document/two")
    wait_until_in_view(page, "[id='new/document/two'][open]")
    assert texts(page, "nav [aria-current=true]") == ["new"]


@pytest.mark.parametrize(
    ("typed", "found"), [("lukashenko astrazeneca", []), ("met Lukashenko", ["Lukashénko"])]
)
def test_a_filter_of_two_words_needs_both(page, typed, found):
    shown(page, "#filter")[0].send_keys(typed)
    assert texts(page, ".chosen") == texts(page, ".names button") == found


def test_marks_before_and_after(page):
    shown(page, ".story summary")[1].click()
    marks = [texts(page, f".after .{kind}") for kind in ("hit", "miss", "false-alarm")]
    assert marks == [["Lukashénko"], ["wuhan"], ["AstraZeneca"]]
    assert texts(page, ".before del") == ["luka shen koh", "astra zen ecka"]
    assert "of who hand wuhan" in texts(page, ".after")[0]


def test_the_filter_ignores_case_accents_and_possessives(page):
    (box,) = shown(page, "#filter")
    box.send_keys("ASTRÁzeneca’s")
    assert texts(page, ".after [data-name]") == texts(page, ".names button") == ["AstraZeneca"]
    assert (len(shown(page, ".story")), len(shown(page, ".map .faded"))) == (1, 1)
    assert texts(page, "#found") == ["1 paragraph"]


def test_a_name_in_the_table_filters_and_a_dot_on_the_map_opens_its_story(page):
    next(each for each in shown(page, ".names button") if each.text == "wuhan").click()
    assert texts(page, ".chosen") == ["wuhan"]
    shown(page, ".map a")[1].click()
    wait_until_in_view(page, "[id='test/document/two'][open]")
    assert texts(page, ".after .false-alarm") == ["AstraZeneca"]


def test_each_story_lies_on_its_topic(page):
    shown(page, ".story summary")[1].click()
    assert [each.rpartition("topic: ")[2][0] for each in texts(page, ".about")] == ["w", "x"]


def test_marks_play_where_there_is_audio(page):
    assert len(page.find_elements(By.CSS_SELECTOR, "[data-clip]")) == 2
    shown(page, ".after .hit")[0].click()
    player = page.find_element(By.ID, "player")
    WebDriverWait(page, 20, 0.05).until(lambda _: player.get_property("currentTime") > 0)
    assert 3 < player.get_property("duration") < 8.5


def test_a_set_without_references_shows_what_was_written(page):
    shown(page, "nav a")[0].click()
    wait_until_in_view(page, "[id='new/changes']")
    cells = texts(page, ".changes td")
    _, old, new, probability, reason = cells[cells.index("one, 0:01.0") :][:5]
    assert (old, new, reason) == ("luka shen koh", "Lukashénko", "listed name")
    assert 0.1 <= float(probability) <= 1
    assert texts(page, ".after .change") == ["Lukashénko"]
    page.find_element(By.LINK_TEXT, "two, 0:01.5").click()
    wait_until_in_view(page, "[id='new/document/two/1']")
    assert shown(page, ".tile") == []


def test_markup_in_titles_labels_and_words_stays_text(page):
    assert page.find_elements(By.CSS_SELECTOR, "img, .after b, .before b") == []
    assert texts(page, "summary b")[0] == 'one </script><img src=x onerror="document.title=1">'
    shown(page, ".story summary")[1].click()
    assert "a<b>c" in texts(page, ".after")[1]
