import runpy

from doc_pages import ROOT


def script(name):
    return runpy.run_path(str(ROOT / "recipes" / "earnings21" / name))


def test_an_entity_is_found_only_whole(tmp_path):
    scorer = script("score_entities.py")
    (tmp_path / "list").write_text("BED BATH & BEYOND\nGULF POWER\nPOWER\nCOCA-COLA\nAMEX\n")
    reference = "Bed Bath and Beyond met Gulf Power and Coca Cola at the annex"
    transcript = "bed bath & beyond met golf power and coca uh cola at the AMEX"
    phrases, scored = scorer["read_phrases"](tmp_path / "list"), scorer["scored"]
    counts = scorer["count"](scored(reference.split()), scored(transcript.split()), phrases)
    # Bed Bath & Beyond and Power are found; Gulf Power and Coca-Cola are not.
    assert (counts.names, counts.hits, counts.false_alarms) == (4, 2, 1)
    assert (counts.words, counts.substitutions, counts.insertions) == (13, 2, 1)


def test_numbers_take_their_likeliest_reading():
    nlp = "token|tags\nwe're|['0:CONTRACTION']\n$2|['1:MONEY']\nmillion|['1:MONEY']\nup|[]\n"
    options = [(0.2, "two million"), (0.8, "two million dollars")]
    money = [{"probability": p, "verbalization": text.split()} for p, text in options]
    readings = {"0": {"candidates": [{"verbalization": ["we", "are"]}]}, "1": {"candidates": money}}
    said = script("prepare.py")["spoken_words"](nlp, readings)
    assert " ".join(said) == "we're two million dollars up"
