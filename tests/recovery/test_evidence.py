"""Each kind of evidence moves a name's probability, so none can be switched off unnoticed."""

import numpy as np
import pytest
from first_pass.toy_speech import LETTERS, posteriors

from onoma.names.lists import ListedName
from onoma.recovery.engine import Engine, Hints
from onoma.recovery.options import Sources
from onoma_kws.lattice.builder import Finals, build_lattice
from onoma_kws.lattice.word_lattice import Lattice
from onoma_kws.search.composition import k2_imports
from onoma_kws.transcripts.memory import parse_transcript
from onoma_kws.utterance import Segment, Utterance

SEGMENT = Segment("s", "r", 0, 9)


def listed(name, utterance):
    engine = Engine(Sources())
    hints = Hints(names=[engine.keywords([ListedName(name)], 0.02)])
    (hit,) = [each for each in engine.recover("d", [utterance], hints).hits if each.name == name]
    return hit


def test_ctc_scores_tell_two_recordings_with_one_greedy_spelling_apart():
    def hit(vowel):
        frames = " _ ".join([*"THEY|MET|S", vowel, *"NKO|IN|TOWN|"])
        return listed("Sonko", Utterance(SEGMENT, None, posteriors(frames, LETTERS, lead=13)))

    close, clear = hit("A/O"), hit("A")
    assert (close.heard, clear.heard) == ("sanko", "sanko")
    assert close.evidence["ctc"] == pytest.approx(0, abs=0.1)
    assert clear.evidence["ctc"] == pytest.approx(-13, abs=1)
    assert close.confidence > clear.confidence + 0.1


def sausage(slots):
    """A lattice with a choice of words in each slot, of which the first is 4 nats ahead."""
    arcs = [(n, w, k > 0) for n, slot in enumerate(slots) for k, w in enumerate(slot.split("/"))]
    source, words, is_behind = zip(*arcs, strict=True)
    source, time = np.array(source), 0.3 * np.arange(len(slots) + 1)
    columns = {"acoustic": -4.0 * np.array(is_behind), "lm": np.full(len(arcs), -5.0)}
    columns |= {"source": source, "target": source + 1, "word": 1 + np.arange(len(arcs))}
    loose = Lattice(words=["<eps>", *words], time=time, end=time[source + 1], **columns)
    return Utterance(SEGMENT, build_lattice(loose, Finals([len(slots)])))


@pytest.mark.skipif(not k2_imports(), reason="k2 is not installed")
def test_k2_hears_the_paths_that_are_too_unlikely_for_the_shortlist():
    near, far = (
        listed("Lukashenko", sausage(["they", "met", "luke", "a", last, "in", "town"]))
        for last in ("shinto/schenko", "shinto/window")
    )
    assert near.evidence["phones"] == far.evidence["phones"]
    assert near.evidence["lattice_ratio"] > far.evidence["lattice_ratio"] + 2
    assert near.confidence > far.confidence


def test_the_ranker_favours_a_name_in_its_own_topic(toy):
    engine = Engine(Sources(toy / "model"))

    def confidence(topic):
        text = f"the {topic} spoke about the said naval knee"
        hits = engine.recover("d", parse_transcript(text).utterances).hits
        return sum(each.confidence for each in hits if each.name == "Navalny")

    assert confidence("prison court protest") > confidence("tennis match final") + 0.1
