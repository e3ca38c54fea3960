import runpy
import sys

import pytest
import torch
from lhotse import MonoCut, SupervisionSegment
from recipes.icefall.add_hook import with_hook
from recipes.icefall.prepare import share_out
from recipes.icefall.stored_model import as_transducer
from recipes.voa.prepare import is_name, read_sets, spoken_paragraphs

from onoma_kws.errors import OnomaError

# The lines that the hook follows, in a script that has nothing else.
SCRIPT = """\
import argparse
from collections import defaultdict
from unittest.mock import Mock

import torch


def decode_one_batch(params, model, batch):
    encoder_out, encoder_out_lens = model.forward_encoder(None)
    return {"greedy": [["THEY", "ASKED", "ABOUT", "NAVALNEE"]]}


def decode_dataset(dl, params, model):
    results = defaultdict(list)
    for batch in dl:
        hyps_dict = decode_one_batch(
            params=params, model=model, batch=batch
        )
    return results


def main(dl, lang_dir, test_set_name):
    parser, ToyDataModule = argparse.ArgumentParser(), Mock()
    ToyDataModule.add_arguments(parser)
    parser.set_defaults(lang_dir=lang_dir, subsampling_factor=4, use_ctc=False, suffix="x")
    params = parser.parse_args()
    results = decode_dataset(dl, params, Mock(forward_encoder=lambda _: (None, None)))
    return {f"recogs-{test_set_name}-{params.suffix}": each[0][2] for key, each in results.items()}
"""


def test_a_hooked_script_keeps_its_baseline_in_a_file_of_its_own(tmp_path, monkeypatch):
    (tmp_path / "decode.py").write_text(with_hook(SCRIPT))
    (tmp_path / "names.txt").write_text("Navalny\n")
    symbols = ["<blk>", "▁", *"ABCDEFGHIJKLMNOPQRSTUVWXYZ"]
    (tmp_path / "tokens.txt").write_text(
        "".join(f"{s} {n}\n" for n, s in enumerate(symbols)), "utf-8"
    )
    monkeypatch.setattr(sys, "argv", ["decode.py", "--names", str(tmp_path / "names.txt")])
    cut = MonoCut("a", 0, 2, 0, supervisions=[SupervisionSegment("a", "a", 0, 2, text="")])
    main = runpy.run_path(tmp_path / "decode.py")["main"]
    assert main([{"supervisions": {"cut": [cut]}}], tmp_path, "test") == {
        "recogs-test-greedy-x": ["THEY", "ASKED", "ABOUT", "NAVALNEE"],
        "recogs-test-greedy-onoma-x": ["THEY", "ASKED", "ABOUT", "NAVALNY"],
    }


def test_an_unlike_script_is_refused():
    with pytest.raises(OnomaError, match=r"no line matches .*hyps_dict"):
        with_hook(SCRIPT.replace("hyps_dict", "hyps"))


def test_a_token_that_ctc_holds_is_given_once_by_the_transducer():
    held = torch.eye(3)[[1, 1, 0, 1, 2]].clamp(min=1e-6).log()
    assert as_transducer(held).argmax(dim=1).tolist() == [1, 0, 0, 1, 2]


def test_a_storys_reference_is_shared_among_its_segments():
    hypotheses = [["we", "met"], [], ["in", "um", "omsk"]]
    assert share_out(["so", "we", "met", "in", "omsk"], hypotheses) == ["so we met", "", "in omsk"]


def test_a_script_lacks_its_pages_headings_and_credits():
    page = (
        '<p>Menu</p><div class="wsw"><p> </p><p>H&amp;M is <strong>gone</strong>.</p>'
        "<p><strong>What next?</strong></p><p>That is all.</p>"
        "<p><em>This was adapted for Learning English.</em></p><p>gone - adj.</p>"
    )
    assert list(spoken_paragraphs(page)) == ["H&M is gone.", "That is all."]


def test_names_are_capitalised_unknown_and_no_short_initialisms():
    words = ["Navalny's", "COVAX", "NFT", "China's", "China", "halloumi"]
    assert [word for word in words if is_name(word, {"china"})] == ["Navalny's", "COVAX"]


def test_no_story_is_in_two_sets():
    sets = read_sets()
    assert {name: len(keys) for name, keys in sets.items()} == {"train": 86, "dev": 19, "test": 36}
    assert len(set().union(*sets.values())) == 141
