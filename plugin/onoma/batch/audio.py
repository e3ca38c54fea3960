"""From audio to text with its names, in one step and with no lang dir."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from onoma.batch.provenance import Provenance
from onoma.batch.run import Summary, recover_inputs
from onoma.batch.task import RecoveryTask, SpeechRecovery
from onoma.first_pass.acoustic import default_model
from onoma.first_pass.audio import find_audio
from onoma.first_pass.decode import DecodeInputs, decode
from onoma.first_pass.decode_options import DecodeOptions
from onoma.parallel import Jobs
from onoma.recovery.options import RecoveryOptions, Sources
from onoma_kws.errors import OnomaError
from onoma_kws.files import file_stem, write_text
from onoma_kws.formats.ctm import stream_ctm
from onoma_kws.formats.inputs import SpeechInputs, all_of
from onoma_kws.lattice.word_lattice import TimedWord
from onoma_kws.outputs import claim
from onoma_kws.speech.decode_dir import DecodeDir
from onoma_kws.speech.sources import OpenSpeech
from onoma_kws.transcripts.captions import plain_text, srt_text
from onoma_kws.transcripts.folders import find_transcripts
from onoma_kws.transcripts.pipes import is_pipe
from onoma_kws.transcripts.writer import CTM_NAME, FOLDER

DECODE = "decode"  # the folder that keeps the posteriors
_WRITERS = {".txt": plain_text, ".srt": srt_text}

logger = logging.getLogger(__name__)


def recover_audio(
    audio: Sequence[Path],
    acoustic_model: str | None,
    inputs: SpeechInputs,
    sources: Sources,
    options: RecoveryOptions,
    out_dir: Path,
    jobs: Jobs,
    keep_lattices: bool = False,
) -> Summary:
    """What `onoma recover --audio` does. A recording that is in `out_dir` already is not run again.

    Args:
        audio: files, folders or lhotse manifests.
        acoustic_model: by default, the best that can run here.
        inputs: with a transcript or a CTM, the audio is only evidence for its names.
    """
    if inputs.lattices or inputs.posteriors or inputs.share:
        raise OnomaError("audio cannot be given with --lattices, --posteriors or --share")
    if isinstance(inputs.segments, tuple) or isinstance(inputs.documents, tuple):
        raise OnomaError("audio takes one --segments and one --documents; join the files")
    # What is wrong with the other inputs shows before the long wait.
    find_transcripts([each for each in all_of(inputs.transcript) if not is_pipe(each)])
    recordings = [each.id for each in find_audio(audio, inputs.segments)[0]]
    engine = SpeechRecovery(RecoveryTask(OpenSpeech(inputs, {}), sources, options)).engine
    model = acoustic_model or default_model(engine.pronouncer.language)
    del engine
    written = [] if inputs.transcript or inputs.ctm else recordings
    claim(
        "recover", [path for each in written for path in _paths(out_dir, each)], (inputs, sources)
    )
    given = DecodeInputs(
        audio=audio,
        acoustic_model=model,
        segments=inputs.segments,
        documents=inputs.documents,
        tokens=inputs.tokens or (inputs.lang_dir and inputs.lang_dir / "tokens.txt"),
    )
    failed = decode(given, out_dir / DECODE, DecodeOptions(), jobs).failed
    for cause in failed:
        logger.warning("%s", cause)
    inputs = replace(inputs, lattices=out_dir / DECODE, segments=None)
    made = Provenance(inputs, sources, options, {}, None, tuple(audio), acoustic_model)
    summary = recover_inputs(made, out_dir, jobs, keep_lattices)
    if written:
        _write_transcripts(out_dir)
    return replace(summary, failed=[*failed, *summary.failed])


def _paths(out_dir: Path, recording: str) -> Iterator[Path]:
    stem = file_stem(recording.replace("/", "%2F"))
    return (out_dir / FOLDER / (stem + suffix) for suffix in _WRITERS)


def _write_transcripts(out_dir: Path) -> None:
    words: dict[str, list[TimedWord]] = defaultdict(list)
    for (recording, _), word in stream_ctm(out_dir / CTM_NAME):
        words[recording].append(word)
    for recording in {each.recording for each in DecodeDir.open(out_dir / DECODE).segments}:
        said = sorted(words[recording], key=lambda each: each.start)
        for path, write in zip(_paths(out_dir, recording), _WRITERS.values(), strict=True):
            write_text(path, write(said))
