"""The plain install, played by hiding the extras' modules."""

import os
import subprocess
import sys

import click
import pytest
from click.testing import CliRunner
from doc_pages import ROOT

from onoma.cli.main import main
from onoma_kws.runtime.extras import EXTRAS, MissingExtraError, naming_extras

tomllib = pytest.importorskip("tomllib" if sys.version_info >= (3, 11) else "tomli")
HIDDEN = ["k2", "sklearn", *(module for modules in EXTRAS.values() for module in modules)]
DISTRIBUTIONS = {
    "docx": "python-docx",
    "pptx": "python-pptx",
    "piper": "piper-tts",
}


def test_each_module_is_in_the_extra_that_its_message_names():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for extra, modules in EXTRAS.items():
        listed = {each.partition(">")[0] for each in project["optional-dependencies"][extra]}
        assert {DISTRIBUTIONS.get(each, each.replace("_", "-")) for each in modules} <= listed


def test_only_an_extras_module_gets_the_advice(monkeypatch):
    monkeypatch.setitem(sys.modules, "gruut_lang_fr", None)
    with pytest.raises(MissingExtraError, match=r"pip install .*'onoma\[fr\]'"), naming_extras():
        import gruut_lang_fr  # noqa: F401
    with pytest.raises(ModuleNotFoundError), naming_extras():
        import no_such_module  # noqa: F401


def test_a_plain_install_corrects_with_a_model_and_names_the_extras(stored):
    (stored / "hide").mkdir()
    hide = f"import sys; sys.modules.update(dict.fromkeys({HIDDEN}))"
    (stored / "hide/sitecustomize.py").write_text(hide)
    (stored / "said.txt").write_text("They asked about Navalnee.")
    (stored / "list.txt").write_text("Navalny")
    path = os.pathsep.join(filter(None, [str(stored / "hide"), os.environ.get("PYTHONPATH")]))

    def run(arguments):
        command, env = [sys.executable, "-m", "onoma", *arguments.split()], {"PYTHONPATH": path}
        return subprocess.run(command, env=os.environ | env, capture_output=True, text=True).stderr

    said = run("recover --model model --names list.txt --transcript said.txt --out plain")
    assert "Traceback" not in said
    assert (stored / "plain/transcripts/said.txt").read_text() == "They asked about Navalny."
    assert "'onoma[train]'" in run("train --corpus said.txt --out new")
    assert "'onoma[audio]'" in run("recover --names list.txt --audio said.txt --out new")


def test_a_second_path_for_one_option_is_refused():
    result = CliRunner().invoke(main, ["train", "--out", "a", "--model", "b"])
    assert result.exit_code == click.UsageError.exit_code
    assert "--out takes one path, not 2" in result.output
