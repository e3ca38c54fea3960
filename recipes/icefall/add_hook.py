"""Write SCRIPT_onoma.py beside each of icefall's decoding scripts, with name recovery in it.

It takes LibriSpeech's zipformer/decode.py and zipformer/ctc_decode.py, and scripts like them, such
as GigaSpeech's. The new script has the old one's options, with --names and --onoma-model.
"""

import re
from pathlib import Path

import click

from onoma_kws.errors import OnomaError
from onoma_kws.files import write_text

# Each is a pattern of whole lines, and the lines to put after its first match, as far indented.
HOOK = {
    r"import torch": ["from onoma.hook import NameRecovery"],
    r"\w+DataModule\.add_arguments\(parser\)": [
        'parser.add_argument("--names", help="A list of names to recover.")',
        'parser.add_argument("--onoma-model", help="A model from `onoma train`.")',
    ],
    r"results = defaultdict\(list\)": [
        "recovery = NameRecovery(params.lang_dir, names=params.names, model=params.onoma_model,",
        "                        frame_shift=0.01 * params.subsampling_factor)",
    ],
    r"hyps_dict = decode_one_batch\([^()]*\)": [
        'cuts, ctc_output = batch["supervisions"]["cut"], batch.get("ctc_output")',
        'recovery.add(hyps_dict, cuts, ctc_output, lattice=batch.get("lattice"))',
    ],
}
CTC_EVIDENCE = {
    r"ctc_output = model\.ctc_output\(encoder_out\).*": ['batch["ctc_output"] = ctc_output'],
    r"lattice = get_lattice\([^()]*\)": ['batch["lattice"] = lattice.clone()'],
}
TRANSDUCER_EVIDENCE = {
    r"encoder_out, encoder_out_lens = model\.forward_encoder\(.*\)": [
        'if getattr(params, "use_ctc", False):',
        '    batch["ctc_output"] = model.ctc_output(encoder_out)',
    ],
}
RETURN = r"^    return results$", "    return recovery.results()  # onoma"
# Faults of some of the scripts, which are mended where they are found.
REPAIRS = (
    # Every setting is written to the same files, so the hook's would replace the baseline's.
    (r'"(recogs|errs)-\{test_set_name\}-\{params', r'"\1-{test_set_name}-{key}-{params'),
    # ContextGraph.build takes token ids, and raises a TypeError for --context-file.
    (r"contexts\.append\(\((sp\.encode\(line\.strip\(\)\)), 0\.0\)\)", r"contexts.append(\1)"),
)


def with_hook(source: str) -> str:
    """Return a decoding script with the hook's lines, each marked `# onoma`.

    Raises:
        OnomaError: the script lacks a line that the hook must follow.
    """

    def replace_one(pattern: str, new: str, source: str) -> str:
        source, count = re.subn(pattern, new, source, count=1, flags=re.MULTILINE)
        if not count:
            raise OnomaError(f"no line matches {pattern}; add the hook by hand, as in docs/k2.md")
        return source

    evidence = CTC_EVIDENCE if "get_lattice(" in source else TRANSDUCER_EVIDENCE
    for pattern, lines in (HOOK | evidence).items():
        added = "".join(rf"\n\1{line}  # onoma" for line in lines)
        source = replace_one(rf"^( *){pattern}$", rf"\g<0>{added}", source)
    source = replace_one(*RETURN, source)
    for pattern, new in REPAIRS:
        source = re.sub(pattern, new, source)
    return source


@click.command(help=__doc__)
@click.argument(
    "scripts", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
def main(scripts: tuple[Path, ...]) -> None:
    for script in scripts:
        hooked = script.with_stem(f"{script.stem}_onoma")
        try:
            write_text(hooked, with_hook(script.read_text("utf-8")))
        except OnomaError as error:
            raise click.ClickException(f"{script}: {error}") from error
        click.echo(hooked)


if __name__ == "__main__":
    main()
