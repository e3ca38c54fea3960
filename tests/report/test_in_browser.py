"""The page, opened as a file in headless Chromium."""

import os
import shutil

import pytest
from doc_pages import run_page
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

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
    run_page("report.md", experiment, EXP=experiment)
    return shutil.move(experiment / "report.html", tmp_path_factory.mktemp("alone") / "report.html")


@pytest.fixture
def page(chromium, report):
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
    assert texts(page, ".causes td")[:2] == ["not in the pool", "1"]


def test_marks_before_and_after(page):
    shown(page, "summary")[1].click()
    marks = [texts(page, f".after .{kind}") for kind in ("hit", "miss", "false-alarm")]
    assert marks == [["Lukashénko"], ["wuhan"], ["AstraZeneca"]]
    assert texts(page, ".before del") == ["luca shank oh", "astra zen ecka"]
    assert "of who hand wuhan" in texts(page, ".after")[0]


def test_the_filter_ignores_case_accents_and_possessives(page):
    (box,) = shown(page, "#filter")
    box.send_keys("ASTRÁzeneca’s")
    assert texts(page, ".after [data-name]") == texts(page, ".names button") == ["AstraZeneca"]
    assert (len(shown(page, ".story")), len(shown(page, ".map .faded"))) == (1, 1)
    assert texts(page, "#found") == ["1 place"]


def test_a_name_in_the_table_filters_and_a_dot_on_the_map_opens_its_story(page):
    next(each for each in shown(page, ".names button") if each.text == "wuhan").click()
    assert texts(page, ".chosen") == ["wuhan"]
    shown(page, ".map a")[1].click()
    assert texts(page, ".after .false-alarm") == ["AstraZeneca"]


def test_each_story_lies_on_its_topic(page):
    tips = [each.get_attribute("textContent") for each in shown(page, ".map a")]
    assert [tip.rpartition(": ")[2][0] for tip in tips] == ["w", "x"]


def test_marks_play_where_there_is_audio(page):
    assert len(page.find_elements(By.CSS_SELECTOR, "[data-clip]")) == 2
    shown(page, ".after .hit")[0].click()
    player = page.find_element(By.ID, "player")
    WebDriverWait(page, 20, 0.05).until(lambda _: player.get_property("currentTime") > 0)
    assert 3 < player.get_property("duration") < 8.5


def test_a_set_without_references_shows_what_was_written(page):
    shown(page, "nav button")[0].click()
    assert texts(page, ".after .written") == ["Lukashénko"]
    assert shown(page, ".tile") == []


def test_markup_in_titles_labels_and_words_stays_text(page):
    assert page.find_elements(By.CSS_SELECTOR, "img, .after b, .before b") == []
    assert texts(page, "summary b")[0] == 'one </script><img src=x onerror="document.title=1">'
    shown(page, "summary")[1].click()
    assert "a<b>c" in texts(page, ".after")[1]
