import json
import lzma
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner
from doc_pages import run_page
from news_articles import KEYS, NAMES, news_records, news_text, write_records, write_vocabulary
from recipes.news.__main__ import main as recipe

from onoma.cli.main import main
from onoma.model.store import read_parts


def onoma(*arguments, fails=False):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert (result.exit_code != 0) == fails, result.output
    return result.output


@pytest.fixture
def model(news_model, tmp_path):
    return shutil.copytree(news_model, tmp_path / "model")


@pytest.fixture
def text(tmp_path):
    lines = [f"story{topic} <unk> {news_text(topic, 1000).upper()}\n" for topic in range(4)]
    (tmp_path / "text").write_text("".join(lines))
    return tmp_path / "text"


@pytest.fixture
def today(tmp_path):
    story = {"id": "n0", "text": "wbaq xbaq Nyirenda Nyirenda ybaq zbaq said"}
    return write_records(tmp_path / "today.jsonl", [*news_records(3), story])


def test_rank_prints_ids_and_names(news_model, text):
    printed = onoma("rank", "--model", news_model, "--text", text, "--top", 1)
    assert printed.splitlines() == [f"story{topic} {key}" for topic, key in enumerate(KEYS)]


def test_rank_a_ctm(news_model, tmp_path):
    words = news_text(2, 1000).replace(".", "").split()
    (tmp_path / "a.ctm").write_text("".join(f"rec 1 {n} 1 {w}\n" for n, w in enumerate(words)))
    printed = onoma("rank", "--model", news_model, "--text", tmp_path / "a.ctm", "--top", 1)
    assert printed == "rec mbeki\n"


def test_rank_articles_against_a_list(news_model, tmp_path):
    articles = write_records(tmp_path / "a.jsonl", [{"id": "a", "text": news_text(3, 1000)}])
    (tmp_path / "names.txt").write_text("Mbeki\nOZTURK\n")
    arguments = ("--text", articles, "--names", tmp_path / "names.txt", "--json")
    names = json.loads(onoma("rank", "--model", news_model, *arguments))["names"]
    assert [name["written"] for name in names] == ["Öztürk", "Mbeki"]


def test_a_short_story_is_not_lost_in_a_long_bulletin(news_model, tmp_path):
    stories = [news_text(0, seed) for seed in range(40)] + [news_text(2, seed) for seed in range(4)]
    (tmp_path / "text").write_text("bulletin " + " ".join(stories))
    printed = onoma("rank", "--model", news_model, "--text", tmp_path / "text", "--json")
    chance = {name["word"]: name["probability"] for name in json.loads(printed)["names"]}
    assert chance["mbeki"] > chance["zorblat"] / 2 > 2 * chance["ozturk"]


def test_ranking_imports_no_trainer(news_model, text):
    code = (
        "import sys; from onoma.cli.main import main; main(sys.argv[1:], standalone_mode=False);"
        "assert not {'torch', 'gensim', 'sklearn', 'scipy.sparse', 'simplemma'} & set(sys.modules)"
    )
    subprocess.run(
        [sys.executable, "-c", code, "rank", "--model", news_model, "--text", text], check=True
    )


def test_corpus_then_train_then_update(tmp_path, today):
    halves = [write_records(tmp_path / f"{n}.jsonl", news_records(40)[n::2]) for n in range(2)]
    vocabulary, model = write_vocabulary(tmp_path / "words.txt"), tmp_path / "model"
    listed = onoma(
        "corpus", "--corpus", *halves, "--vocabulary", vocabulary, "--out", model, "--list"
    )
    assert {f"{name}\t10\t10" for name in NAMES} <= set(listed.splitlines())
    onoma("train", "--out", model)
    before = read_parts(model)
    onoma("train", "--update", "--corpus", today, "--out", model)
    assert set(before) == {"corpus", "ranker", "sounds", "lm"}
    assert all(path != before[part] for part, path in read_parts(model).items())
    (tmp_path / "text").write_text("new wbaq xbaq ybaq zbaq\n")
    assert onoma("rank", "--model", model, "--text", tmp_path / "text", "--top", 9).count(
        "nyirenda"
    )


def test_refusals(model, today, tmp_path):
    nowhere, vocabulary = tmp_path / "nowhere", write_vocabulary(tmp_path / "words.txt")
    assert "not a model" in onoma(
        "train", "--update", "--corpus", today, "--out", nowhere, fails=True
    )
    assert not nowhere.exists()
    again = ("--corpus", today, "--vocabulary", vocabulary, "--out", model)
    assert "trained on other text" in onoma("corpus", *again, fails=True)


def test_the_recipe_compares_rankers(tmp_path):
    (news := tmp_path / "news-en").mkdir()
    write_vocabulary(news / "vocabulary.txt")
    records = news_records(128)
    for name, own in {
        "recent": records[:120],
        "npr-dev": records[120:],
        "npr-test": records[120:],
    }.items():
        with lzma.open(news / f"{name}.jsonl.xz", "wt") as lines:
            lines.writelines(json.dumps(record) + "\n" for record in own)
    arguments = (
        f"ranking --data {tmp_path} --exp-dir {tmp_path} --ranker frequency --ranker combined"
    )

    def run():
        assert CliRunner().invoke(recipe, arguments.split(), catch_exceptions=False).exit_code == 0
        return json.loads((tmp_path / "ranking.json").read_text())

    results = run()
    scores = results["sets"]["npr-dev"]["rankers"]
    assert scores["combined"]["map"][-1] == 1
    assert scores["frequency"]["map"][-1] == pytest.approx((1 + 1 / 2 + 1 / 3 + 1 / 4) / 4)
    assert (tmp_path / "npr-dev.ranked").read_text().startswith("n120 zorblat ")
    assert "| combined | 1.000 |" in (tmp_path / "ranking.md").read_text()
    assert run()["training"] == results["training"]


def test_the_manual(tmp_path, text, today):
    news = write_records(tmp_path / "news.jsonl", news_records(24))
    words = write_vocabulary(tmp_path / "words.txt")
    printed = run_page("training.md", tmp_path, NEWS=news, WORDS=words, TEXT=text, TODAY=today)
    assert printed.startswith("story0 zorblat ")
    assert "Nyirenda\t2\t1" in (tmp_path / "names.tsv").read_text(encoding="utf-8")
