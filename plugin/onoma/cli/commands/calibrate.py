import json
from pathlib import Path

import click

from onoma.cli.common_options import (
    FILE,
)
from onoma.cli.recovery_options import recovery_options
from onoma.recovery.options import RecoveryOptions, Sources
from onoma_kws.formats.inputs import SpeechInputs


@click.command("calibrate")
@recovery_options
@click.option("--reference", type=FILE, required=True, help="In any form that `score` reads.")
@click.option("--weights-only", is_flag=True, help="Keep the classifier and the confusions.")
@click.option("--out", type=FILE, required=True, help="The file to give to --calibration.")
def command(
    inputs: SpeechInputs,
    sources: Sources,
    options: RecoveryOptions,
    reference: Path,
    weights_only: bool,
    out: Path,
) -> None:
    """Fit recovery to your own dev set.

    Adapts the phone and letter confusions and the classifier, then chooses the threshold and the
    rescoring weights. Prints them as JSON, with the dev set's F1 and WER before and after.
    """
    from onoma.batch.calibrate import calibrate
    from onoma.batch.task import RecoveryTask
    from onoma_kws.speech.sources import open_inputs

    speech = open_inputs(inputs)
    result = calibrate(
        RecoveryTask(speech, sources, options), reference, out, refit=not weights_only
    )
    click.echo(json.dumps(result, indent=1))
