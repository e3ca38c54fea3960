"""The page, opened as a file in headless Chromium."""

import json
import os
import shlex
import shutil
from pathlib import Path

import pytest
from doc_pages import run_page
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait
from stages.toy_experiment import onoma

from onoma.report.explanation import UNKNOWN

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


def press(page, *keys):
    webdriver.ActionChains(page).send_keys(*keys).perform()


def wait_until(page, is_true):
    WebDriverWait(page, 20, 0.05).until(lambda _: is_true())


def tab_to(page, selector):
    for _ in range(30):
        press(page, Keys.TAB)
        if page.execute_script("return document.activeElement.matches(arguments[0])", selector):
            return
    pytest.fail(f"Tab does not reach {selector}")


def test_scores_charts_and_causes(page):
    assert texts(page, "[data-rate=f1] b") == ["0.500"]
    assert texts(page, ".chart h3") == ["F1 against N", "F1 against threshold", "Calibration"]
    assert texts(page, ".causes td")[:2] == [UNKNOWN, "1"]
    assert len(shown(page, ".chart .own circle")) == 2
    assert all("F1 0.500" in caption for caption in texts(page, ".chart figcaption")[:2])


def test_nothing_hides_in_a_tooltip(page):
    assert page.find_elements(By.CSS_SELECTOR, "[title], svg title") == []
    shown(page, ".story summary")[1].click()
    assert [each.lstrip("▶︎ ") for each in texts(page, ".notes li")] == [
        f"wuhan missed, recognised as “who hand”: {UNKNOWN}.",
        "AstraZeneca is a false alarm, where the reference has “astra zen ecka”.",
    ]
    assert all(" to " in each for each in texts(page, ".scores small"))
    shown(page, ".chart summary")[0].send_keys(Keys.ENTER)
    assert "N = 8: 0.200 (0.100 to 0.300)" in texts(page, ".chart figcaption")[0]


def test_the_keyboard_shows_its_place(page):
    ring = "const e = document.activeElement; return [e.tagName, getComputedStyle(e).outline]"
    reached = set()
    for _ in range(36):
        press(page, Keys.TAB)
        tag, outline = page.execute_script(ring)
        reached.add(tag)
        assert tag == "BODY" or {"solid", "2px"} <= set(outline.split())
    assert {"A", "a", "INPUT", "SUMMARY", "BUTTON", "LI", "P"} <= reached


@pytest.mark.parametrize("tab", [0, 1])
def test_nothing_is_cut_off_at_400_pixels(page, tab):
    size = {"width": 400, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    shown(page, "nav a")[tab].click()
    too_wide = page.execute_script(
        "return [...document.querySelectorAll('html, .card, .lists, .card:not(.map) .scroll')]"
        ".filter((e) => e.scrollWidth > e.clientWidth + 1).map((e) => e.outerHTML.slice(0, 99))"
    )
    page.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert too_wide == []


def wait_until_in_view(page, selector):
    script = (
        "const box = document.querySelector(arguments[0])?.getBoundingClientRect();"
        "return box?.height > 0 && box.top >= 0 && box.top < innerHeight"
    )
    wait_until(page, lambda: page.execute_script(script, selector))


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
    ("typed", "found"),
    [
        ("lukashenko astrazeneca", []),
        ("met Lukashenko", ["Lukashénko"]),
        ("luka shen", ["Lukashénko"]),
        ("Lukashenko,", ["Lukashénko"]),
        ("ASTRÁzeneca’s", ["AstraZeneca"]),
        ("astraz", ["AstraZeneca"]),
        ("zeneca", []),
        ("shen", ["Lukashénko"]),
    ],
)
def test_the_filters_parts_agree(page, typed, found):
    shown(page, "#filter")[0].send_keys(typed)
    assert texts(page, ".edit ins") == texts(page, ".said ins") == found
    assert texts(page, ".names button") == found
    assert len(shown(page, ".map .faded")) == 2 - len(found)


def test_marks(page):
    shown(page, ".story summary")[1].click()
    marks = [texts(page, f".said .{kind}") for kind in ("hit", "miss", "false-alarm")]
    assert marks == [["luka shen koh Lukashénko"], ["hand"], ["astra zen ecka AstraZeneca"]]


def test_a_name_in_the_table_filters_and_back_undoes_each_step(page):
    next(each for each in shown(page, ".names button") if each.text == "wuhan").click()
    assert (texts(page, ".chosen"), texts(page, "#found")) == (["hand"], ["0 rows, 1 paragraph"])
    shown(page, ".map a")[1].click()
    wait_until_in_view(page, "[id='test/document/two'][open]")
    assert texts(page, ".said .false-alarm ins") == ["AstraZeneca"]
    page.back()
    wait_until(page, lambda: texts(page, ".chosen") == ["hand"])
    page.get("about:blank")
    page.back()
    wait_until(page, lambda: texts(page, ".chosen") == ["hand"])
    page.back()
    wait_until(page, lambda: len(shown(page, ".story")) == 2)
    assert shown(page, "#filter")[0].get_property("value") == ""


def test_each_story_lies_on_its_topic(page):
    shown(page, ".story summary")[1].click()
    assert [each.rpartition("topic: ")[2][0] for each in texts(page, ".about")] == ["w", "x"]


def test_a_row_plays_its_clip(page):
    assert len(shown(page, ".play")) == 2  # and the miss; the other recording has no audio
    next(each for each in shown(page, ".edit") if "Lukashénko" in each.text).send_keys(" ")
    player = page.find_element(By.ID, "player")
    wait_until(page, lambda: player.get_property("currentTime") > 0)
    assert 3 < player.get_property("duration") < 8.5


def test_markup_in_titles_labels_and_words_stays_text(page):
    shown(page, ".story summary")[1].click()
    assert page.find_elements(By.CSS_SELECTOR, "img, .said b, .edit b") == []
    assert texts(page, "summary b")[0] == 'one </script><img src=x onerror="document.title=1">'
    assert "a<b>c" in texts(page, ".said")[1]
    assert any("a<b>c" in each for each in texts(page, ".edit"))


CUES = [
    'They met "Lukashenka" today, and Liang too.',
    "It was Alexei Navalnee's turn, said Ang.",
    "Then Tsitsipaz, who won, left for Vill News.",
    "Later Erdowan spoke to Angela.",
]


def subtitles(cues):
    return "".join(
        f"{n}\n00:00:{n}0,000 --> 00:00:{n}4,000\n{t}\n\n" for n, t in enumerate(cues, 1)
    )


@pytest.fixture
def review(chromium, tmp_path, monkeypatch):
    """The page of some subtitles, with three changes and a suggestion for Erdowan."""
    monkeypatch.chdir(tmp_path)
    Path("the talk.srt").write_text(subtitles(CUES))
    Path("names.txt").write_text("Lukashenko\nNavalny\nTsitsipas\n")
    onoma("recover", "--transcript", "the talk.srt", "--names", "names.txt", "--out", "out")
    line = next(x for x in Path("out/first-pass.ctm").read_text().splitlines() if "Erdowan" in x)
    recording, _, start, length, heard = line.split()[:5]
    hit = {"recording": recording, "start": float(start), "end": float(start) + float(length)}
    hit |= {"name": "Erdoğan", "confidence": 0.2, "accepted": False, "heard": heard}
    hits = Path("out/hits.jsonl").read_text()
    Path("out/hits.jsonl").write_text(hits + json.dumps(hit))
    assert onoma("report", "out").exit_code == 0
    Path("out/hits.jsonl").write_text(hits)
    saving = {"behavior": "allow", "downloadPath": str(tmp_path)}
    chromium.execute_cdp_cmd("Browser.setDownloadBehavior", saving)
    chromium.get((tmp_path / "out/report.html").as_uri())
    yield chromium
    assert chromium.get_log("browser") == []


def apply_verdicts(page):
    """Run the command that the page shows, and return the subtitles that it writes."""
    _, *command = shlex.split(texts(page, ".command")[0])
    wait_until(page, Path(command[-1]).exists)
    done = onoma(*command)
    assert done.exit_code == 0, done.output
    return Path("out/transcripts/the talk.srt").read_text("utf-8")


def test_from_the_keyboard_to_the_corrected_subtitles(review, caplog):
    chances = list(map(float, texts(review, "[data-kind=change] .probability")))
    assert (len(chances), sorted(chances)) == (3, chances)
    keys = {
        '"Lukashenko"': ["e", "Lukašenka", Keys.ENTER],
        "Navalny's": ["e", "Alexei Nawalny", Keys.ENTER],
        "Tsitsipas,": ["r"],
        "Erdoğan": ["a"],
    }
    tab_to(review, ".edit")
    for name in texts(review, ".edit ins"):
        press(review, *keys[name])
    tab_to(review, ".said")
    words = texts(review, ".said > span")
    press(review, Keys.RIGHT * (words.index("Vill") + 1))
    chain = webdriver.ActionChains(review).key_down(Keys.SHIFT).send_keys(Keys.RIGHT)
    chain.key_up(Keys.SHIFT).send_keys(Keys.ENTER, "=Vilnius", Keys.ENTER).perform()
    review.refresh()
    assert texts(review, ".progress") == ["5 of 5 have a verdict"]
    tab_to(review, ".edit")
    press(review, "s")
    wanted = [
        'They met "Lukašenka" today, and Liang too.',
        "It was Alexei Nawalny's turn, said Ang.",
        "Then Tsitsipaz, who won, left for =Vilnius.",
        "Later Erdoğan spoke to Angela.",
    ]
    assert apply_verdicts(review) == subtitles(wanted)
    assert "\t'=Vilnius.\t" in Path("out-verdicts.tsv").read_text("utf-8")  # not a formula

    # The next report starts from these verdicts, and its own go over them.
    onoma("report", "out")
    review.refresh()
    assert texts(review, ".progress") == ["5 of 5 have a verdict"]
    for old, label in (("Tsitsipaz", "Accept"), ("Vill News", "Reject")):
        (row,) = (
            e for e in shown(review, ".edit") if old in e.find_element(By.TAG_NAME, "del").text
        )
        row.find_element(By.XPATH, f".//button[.='{label}']").click()
    shown(review, ".save")[0].click()
    wanted[2] = "Then Tsitsipas, who won, left for Vill News."
    assert apply_verdicts(review) == subtitles(wanted)
    assert "only remembered" not in caplog.text


def test_words_picked_with_the_mouse_and_verdicts_taken_back(review):
    written = Path("out/transcripts/the talk.srt").read_text()
    for word, typed in (("Liang", "Lian"), ("Angela.", "Angola"), ("today,", None)):
        next(each for each in shown(review, ".said > span") if each.text == word).click()
        press(review, *([typed, Keys.ENTER] if typed else [Keys.ESCAPE]))
    assert texts(review, "[data-kind=addition] ins") == ["Lian", "Angola."]
    shown(review, "[data-kind=addition] .edit")[1].send_keys("u")
    shown(review, ".edit")[0].send_keys("r", Keys.UP, "u")
    review.refresh()
    assert texts(review, ".progress") == ["1 of 5 have a verdict"]
    shown(review, ".save")[0].click()
    assert apply_verdicts(review) == written.replace("Liang", "Lian")


def test_a_visit_to_a_paragraph_returns_to_its_row(review):
    row = shown(review, ".edit")[2]
    for leave, come_back in (
        (lambda: row.send_keys("t"), lambda: press(review, Keys.ESCAPE)),
        (row.find_element(By.TAG_NAME, "a").click, review.back),
    ):
        leave()
        assert texts(review, ".said:focus .cursor") == [
            row.find_element(By.CLASS_NAME, "shown").text
        ]
        come_back()
        wait_until(review, lambda: review.switch_to.active_element == row)


def test_a_whole_word_finds_no_longer_one(review):
    shown(review, "#filter")[0].send_keys("Ang")
    assert texts(review, ".chosen") == ["Ang."]
    shown(review, "#filter")[0].send_keys("e")
    assert texts(review, ".chosen") == ["Angela."]
