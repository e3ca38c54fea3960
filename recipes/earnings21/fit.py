"""Fit the decision that onoma ships for bare transcripts, on the dev calls that prepare.py made.

It learns the two recognisers' confusions, and then the networks. OUT is transcript.json of
onoma.recovery.
"""

import json
import random
from dataclasses import asdict, replace
from pathlib import Path

import click
import numpy as np
from tqdm import tqdm

from onoma.recovery.calibration import Weights
from onoma.recovery.catalogue.english import english_log_probs
from onoma.recovery.catalogue.knowledge import Knowledge
from onoma.recovery.decision.context import ContextModel
from onoma.recovery.decision.decider import with_context
from onoma.recovery.decision.network import squashed
from onoma.recovery.fitting.cases import Cases
from onoma.recovery.fitting.confusions import fit_confusions, said_and_heard
from onoma.recovery.fitting.networks import Effort, fit_rounds
from onoma.recovery.options import RecoveryOptions, Sources
from onoma.recovery.search.searcher import Searcher
from onoma.scoring.references import read_references
from onoma_kws.formats.ctm import read_ctm
from onoma_kws.search.confusions import Confusions, read_confusions
from onoma_kws.speech.sources import open_speech

PAIRS = {"librispeech": 3500, "rev": 1500}  # of what was said and heard
EVERY = {"librispeech": 1, "rev": 2}  # call; the better system has few errors to learn from
COMMON = -10.5  # the log probability above which a word is not heard as a name would be
EFFORT, THRESHOLD = Effort(steps=1200, decay=6e-4), 0.15
# These calls have one list, so the weight of a name's prior is set, not fitted.
PRIOR_WEIGHT = 0.35


def learn_confusions(dev, references, pronouncer):
    words = sorted({word for each in references.values() for word in each.words})
    log_probs = english_log_probs([[word] for word in words])
    common = {word for word, each in zip(words, log_probs, strict=True) if each > COMMON}
    pairs = []
    for system, count in PAIRS.items():
        distinct = {
            (said, heard)
            for (call, _), transcript in read_ctm(dev / f"{system}.ctm").items()
            for said, heard in said_and_heard(references[call], transcript, common)
            if len(heard) < 2 * len(said) < 4 * len(heard)
        }
        pairs += random.Random(0).sample(sorted(distinct), count)
    letters, phones = fit_confusions(pairs, pronouncer, Confusions(), Confusions())
    return {"transcript_letters": letters, "transcript_phones": phones}


def search(dev, references, knowledge, confusions):
    searcher = Searcher(knowledge, read_confusions() | confusions, RecoveryOptions())
    for system, step in EVERY.items():
        speech = open_speech(ctm=dev / f"{system}.ctm")
        for call in tqdm(list(speech.documents)[::step], system, disable=None):
            findings = searcher.search(call, map(speech.load, speech.documents[call]), None)
            yield Cases(with_context(findings, ContextModel(None)), references[call])


def with_prior(network, evidence):
    return replace(
        network,
        inputs=[*network.inputs, "prior"],
        mean=np.append(network.mean, squashed(evidence, ["prior"]).mean()),
        scale=np.append(network.scale, 1),
        linear=np.append(network.linear, PRIOR_WEIGHT),
        hidden=np.pad(network.hidden, ((0, 1), (0, 0))),
    )


def write(out, confusions, cases):
    rounds = fit_rounds(cases, "transcript", ["prior"], EFFORT)
    first = with_prior(rounds.first, cases[0].findings.evidence)
    content = {
        "weights": {"transcript": asdict(Weights(threshold=THRESHOLD))},
        "decider": {"transcript": [first.to_json(), rounds.second.to_json()]},
        "confusions": {name: each.counts for name, each in confusions.items()},
    }
    out.write_text(json.dumps(content, separators=(",", ":")) + "\n")


@click.command(help=__doc__)
@click.argument("names", metavar="LIST", type=Path)
@click.argument("dev", type=Path)
@click.argument("out", type=Path)
def main(names, dev, out):
    knowledge = Knowledge(Sources(names=names), None)
    references = {each.id: each for each in read_references(dev / "text")}
    confusions = learn_confusions(dev, references, knowledge.pronouncer)
    write(out, confusions, list(search(dev, references, knowledge, confusions)))


if __name__ == "__main__":
    main()
