"""The steps that make a lang dir and decode."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from onoma.first_pass.decode import DecodeInputs, decode
from onoma.first_pass.lang import LANG_FILES, LangInputs, make_lang
from onoma.stages.stage import Stage
from onoma.stages.steps import Outcome, Step
from onoma.stages.workspace import SpeechSet, Workspace
from onoma_kws.speech.decode_dir import DECODE_FILES

logger = logging.getLogger(__name__)


def first_pass_steps(workspace: Workspace) -> Iterator[Step]:
    if workspace.builds_lang and workspace.lang:
        yield _lang(workspace, workspace.lang)
    for each in workspace.sets:
        if each.decode:
            yield _decode(each, each.decode)


def _lang(workspace: Workspace, directory: Path) -> Step:
    config, acoustics = workspace.config, workspace.config.acoustics
    has_audio = any(each.given.is_audio for each in workspace.sets)
    inputs = LangInputs(
        tokens=acoustics.tokens,
        acoustic_model=acoustics.model if has_audio or not acoustics.tokens else None,
        bpe_model=acoustics.bpe_model,
        corpus=config.lang.text,
        vocabulary=config.vocabulary,
        arpa=config.lang.arpa,
        language=config.model.corpus.language,
    )

    def run() -> None:
        summary = make_lang(inputs, directory, config.lang)
        logger.info("%s words, %s arcs in HLG", f"{summary.words:,}", f"{summary.arcs:,}")

    paths = [directory / name for name in LANG_FILES]
    return Step(Stage.LANG, "lang", lambda: (inputs, config.lang), run, paths, "lang")


def _decode(speech: SpeechSet, directory: Path) -> Step:
    workspace, given = speech.workspace, speech.given
    acoustics, options = workspace.config.acoustics, workspace.config.decode
    inputs = DecodeInputs(
        lang_dir=workspace.lang,
        audio=given.audio if given.is_audio else (),
        acoustic_model=acoustics.model if given.is_audio else None,
        posteriors=given.posteriors,
        segments=given.segments,
        documents=given.documents,
        tokens=acoustics.tokens,
        frame_shift=acoustics.frame_shift,
    )
    model = inputs.acoustic_model and Path(inputs.acoustic_model)

    def run() -> Outcome:
        summary = decode(inputs, directory, options, workspace.jobs)
        counts = {"segments": summary.segments, "empty": summary.empty, "silent": summary.silent}
        logger.info("%(segments)d segments: %(empty)d empty, %(silent)d silent", counts)
        for cause in summary.failed:
            logger.warning("%s", cause)
        return Outcome({speech.name: {"decode": counts}}, summary.failed)

    name, paths = f"decode {speech.name}", [directory / each for each in DECODE_FILES]
    step = Step(Stage.FIRST_PASS, name, lambda: (inputs, options, model), run, paths, "decode")
    return replace(step, libraries=("soundfile",) * given.is_audio)
