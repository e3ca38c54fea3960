import os
import subprocess
import sys
import zipfile
from dataclasses import replace

import pytest

from onoma.doctor.installation import Installation, Library
from onoma.doctor.remedy import find_remedy
from onoma_kws.errors import OnomaError

BROKEN = Installation("3.11", "Linux-x86_64", "12.1", Library("2.4.0+cu121"), Library(None, "no"))


@pytest.fixture
def page(tmp_path):
    names = [
        "k2-1.24.4.dev20240101%2Bcuda12.1.torch2.4.0-py3-none-any.whl",
        "k2-1.24.4.dev20240905%2Bcuda12.1.torch2.4.0-py3-none-any.whl",
        "k2-1.24.4.dev20250101%2Bcuda12.1.torch2.4.0-cp36-cp36m-win32.whl",
        "k2-1.24.4.dev20250101%2Bcuda11.8.torch2.4.0-py3-none-any.whl",
        "k2-1.24.4.dev20250101%2Bcuda12.1.torch2.4.1-py3-none-any.whl",
        "k2-1.24.4.dev20250101%2Bcpu.torch2.10.0-py3-none-any.whl",
        "k2-1.24.4.dev20250101%2Bcpu.torch2.9.1-py3-none-any.whl",
        "k2-unversioned.whl",
    ]
    path = tmp_path / "wheels.html"
    path.write_text("".join(f'<a href="{name}">wheel</a>\n' for name in names))
    return str(path)


def test_picks_the_newest_wheel_for_this_torch_cuda_and_python(page):
    remedy = find_remedy(BROKEN, page)
    assert remedy.commands[-1][-1] == "k2==1.24.4.dev20240905+cuda12.1.torch2.4.0"
    assert "--no-deps" in remedy.commands[-1]
    assert not remedy.replaces_torch


@pytest.mark.parametrize(("torch", "replaced"), [("2.9.0", True), ("1.13.1+cu117", False)])
def test_python_3_10_falls_back_on_the_wheel_with_the_right_hash(page, torch, replaced):
    remedy = find_remedy(replace(BROKEN, python="3.10", torch=Library(torch)), page)
    assert remedy.commands[-1][-1].endswith("k2.txt")
    assert remedy.replaces_torch == replaced


def test_a_plain_install_gets_the_newest_torch_that_has_a_k2(page):
    plain = replace(BROKEN, cuda=None, torch=Library(None, "not installed"))
    assert find_remedy(plain, page).commands[-1][-1] == "torch==2.10.0"


def test_pypis_k2_is_installed_by_a_pip_that_accepts_its_name(page, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda _: None)  # uv accepts it
    old = replace(BROKEN, python="3.10", torch=Library("1.13.1"))
    *_, get_pip, get_k2 = find_remedy(old, page).commands
    assert (get_pip[-1], get_k2[1]) == ("pip==23.3.2", f"{get_pip[-2]}/pip")


def test_says_when_there_is_no_wheel(tmp_path):
    with pytest.raises(OnomaError, match=r"no k2 wheel for torch 2\.4\.0\+cu121 on Python 3\.11"):
        find_remedy(BROKEN, str(tmp_path / "absent.html"))


def write_wheel(directory, name, version, code):
    path = directory / f"{name}-{version}-py3-none-any.whl"
    info = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{name}.py", code)
        wheel.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}"
        )
    return path


@pytest.mark.parametrize(
    ("code", "diagnosis"),
    [
        (
            "raise ImportError('k2 was built using PyTorch 2.3.0\\nBut you are using 2.4.0')",
            "ImportError: k2 was built using PyTorch 2.3.0. But you are using 2.4.0",
        ),
        ("raise ImportError(\"No module named '_k2'\")", "it was built for another version of"),
        ("import os; os.kill(os.getpid(), 9)", "it crashes Python (signal 9)"),
    ],
)
def test_command_names_the_mismatch_and_its_mend(tmp_path, page, code, diagnosis):
    torch = "from unittest.mock import Mock\nzeros = Mock()\nversion = Mock(cuda='12.1')"
    wheels = write_wheel(tmp_path, "torch", "2.4.0", torch), write_wheel(tmp_path, "k2", "1", code)
    run = subprocess.run(
        [sys.executable, "-m", "onoma", "doctor", "--wheels", page],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, wheels))},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 1
    assert f"torch 2.4.0: works\nk2 1: {diagnosis}" in run.stdout
    assert "k2==1.24.4.dev20240905+cuda12.1.torch2.4.0" in run.stdout
