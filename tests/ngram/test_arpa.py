import numpy as np
import pytest

from onoma_kws.errors import InputError
from onoma_kws.files import read_lines
from onoma_kws.ngram import estimate, read_arpa, write_arpa
from onoma_kws.runtime.arrays import Ragged

TINY = """made by hand
\\data\\
ngram 1=4
ngram 2=2
ngram 3=2

\\1-grams:
-99 <s> -0.5
-0.6 a -0.25
-0.7 b
-0.8 </s>

\\2-grams:
-0.3 a b -0.125
-0.2 <s> a

\\3-grams:
-0.1 <s> a a
-0.05 b a </s>
\\end\\
"""


def log10_scores(model, sentence):
    return model.log_probs(Ragged.from_rows([model.ids(sentence)])) / np.log(10)


def assert_equals_kenlm(model, path):
    peer = pytest.importorskip("kenlm").Model(str(path))
    random = np.random.default_rng(0)
    nodes = np.arange(len(model.trie.word))[model.nodes(model.order)]
    for _ in range(200):
        ids = model.ngrams(random.choice(nodes, 3), model.order).ravel()
        sentence = [model.words[each] for each in ids if each not in (model.begin, model.end)]
        expected = [score for score, _, _ in peer.full_scores(" ".join(sentence))]
        assert log10_scores(model, sentence) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_scores_worked_by_hand_with_missing_prefix_and_suffix(tmp_path, line_end):
    (tmp_path / "lm").write_bytes(TINY.replace("\n", line_end).encode("utf-8-sig"))
    model = read_arpa(tmp_path / "lm")
    assert log10_scores(model, "aab") == pytest.approx([-0.2, -0.1, -0.3, -0.925])
    assert log10_scores(model, "ba") == pytest.approx([-1.2, -0.6, -0.05])


@pytest.mark.parametrize(("order", "max_ngrams"), [(2, None), (3, None), (5, None), (4, 300)])
def test_exported_model_equals_kenlm_and_reads_back(tmp_path, order, max_ngrams):
    text = Ragged.from_rows(np.random.default_rng(0).zipf(1.6, (400, 7)) % 40)
    model = estimate(text, [f"é{number}" for number in range(40)], order, max_ngrams=max_ngrams)
    write_arpa(model, tmp_path / "lm.arpa")
    assert read_arpa(tmp_path / "lm.arpa").totals(text) == pytest.approx(model.totals(text), 1e-5)
    assert_equals_kenlm(model, tmp_path / "lm.arpa")


@pytest.mark.parametrize(
    "name",
    [
        "kaldi-filipino-weather/data/local/tmp/lm.arpa",
        "pocketsphinx/100.lm.gz",
        "pocketsphinx/turtle.lm",
    ],
)
def test_real_files_score_as_in_kenlm(shared_data, tmp_path, name):
    # KenLM takes no preamble, and only tabs between the fields.
    lines = [line.strip() for _, line in read_lines(shared_data / "formats" / name)]
    order, strict = 0, []
    for line in lines[lines.index("\\data\\") :]:
        fields = line.split()
        if line.startswith("\\"):
            order, line = int(line[1]) if line[1].isdigit() else 0, "\n" + line
        elif order:
            line = "\t".join([fields[0], " ".join(fields[1 : order + 1]), *fields[order + 1 :]])
        strict.append(line)
    (tmp_path / "strict.arpa").write_text("\n".join(strict) + "\n")
    assert_equals_kenlm(read_arpa(shared_data / "formats" / name), tmp_path / "strict.arpa")


def test_real_unigram_file(shared_data):
    model = read_arpa(shared_data / "formats/pocketsphinx/turtle.ug.lm")
    assert model.order == 1
    assert 0.4 < np.exp(model.trie.log_prob[1:]).sum() < 1.01


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("\\data\\", "", "not an ARPA file"),
        ("\\end\\\n", "", "cut short"),
        ("2=2", "2=3", "header's 3 2-grams"),
        ("2=2", "2=1", "expected .3-grams"),
        ("a b -", "a c -", "'c' is not among"),
        ("-0.3", "x", "expected a number"),
        ("-0.3", "nan", "not a log probability"),
    ],
)
def test_bad_files_are_refused(tmp_path, old, new, cause):
    (tmp_path / "lm").write_text(TINY.replace(old, new))
    with pytest.raises(InputError, match=cause):
        read_arpa(tmp_path / "lm")
