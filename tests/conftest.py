import sys
import tarfile
from pathlib import Path

import pytest
from hypothesis import settings

sys.path.append(str(Path(__file__).resolve().parents[1]))  # for recipes.news

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture
def stored(request, tmp_path, monkeypatch):
    """A working directory with what a release made of a toy corpus: see stored/make.py.

    It is 0.1's, unless the test has `parametrize("stored", ["0.2"], indirect=True)`.
    """
    release = getattr(request, "param", "0.1")
    with tarfile.open(Path(__file__).parent / "stored" / f"onoma-{release}.tar.xz") as archive:
        archive.extractall(tmp_path / "stored", filter="data")
    monkeypatch.chdir(tmp_path / "stored")
    return tmp_path / "stored"


@pytest.fixture(scope="session")
def shared_data():
    path = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not path.is_dir():
        pytest.skip("the evaluation data is not beside the checkout, in ../shared/data")
    return path
