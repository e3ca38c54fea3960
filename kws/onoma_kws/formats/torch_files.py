"""The `.pt` files in which k2 graphs and lattices are kept, read as NumPy arrays.

`torch.load` would run code from the file: its `weights_only` mode refuses k2's ragged tensors in
torch 1.13. This reader knows a few classes by name, builds plain data for them, and refuses
all others. Reading needs neither torch nor k2, nor the device from which the file was saved.
"""

import io
import pickle
import zipfile
import zlib
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onoma_kws.errors import InputError
from onoma_kws.files import atomic_path
from onoma_kws.runtime.arrays import Ragged

_STORAGES = {
    "IntStorage": "<i4",
    "LongStorage": "<i8",
    "FloatStorage": "<f4",
    "DoubleStorage": "<f8",
    "HalfStorage": "<f2",
    "BoolStorage": "?",
}
_DAMAGE = (
    pickle.UnpicklingError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    ValueError,
    TypeError,
    AttributeError,
    OverflowError,
    MemoryError,
    RuntimeError,
    StopIteration,
)


def read_torch_file(path: Path) -> Any:
    """What `torch.save` wrote, with arrays for tensors and `Ragged` for k2's ragged tensors."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _Unpickler(archive).load()
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error
    except _DAMAGE as error:
        raise InputError(path, f"not a whole torch file of tensors ({error})") from error


def write_torch_file(path: Path, content: Any) -> None:
    import torch

    buffer = io.BytesIO()  # torch 1.13 aborts the process if a write fails, as on a full disk
    torch.save(content, buffer)
    with atomic_path(path) as partial:
        partial.write_bytes(buffer.getbuffer())


class _RaggedTensor(Ragged):
    def __setstate__(self, state: tuple[NDArray[Any], str, NDArray[Any]]) -> None:
        offsets, _, values = state
        self.__dict__.update(values=np.asarray(values), offsets=np.asarray(offsets, np.int64))


class _SymbolTable:
    """Stands in for k2's class, whose content nothing here needs."""


def _tensor(
    storage: NDArray[Any], offset: int, shape: tuple[int, ...], strides: tuple[int, ...], *_: Any
) -> NDArray[Any]:
    if np.prod(shape, dtype=float) > len(storage):
        raise ValueError("a tensor is larger than its storage")
    if 0 in shape:
        return np.zeros(shape, storage.dtype)
    size = storage.itemsize
    steps = [stride * size for stride in strides]
    return np.ndarray(shape, storage.dtype, storage, offset * size, steps).copy()


class _Unpickler(pickle.Unpickler):
    def __init__(self, archive: zipfile.ZipFile) -> None:
        name = next(each for each in archive.namelist() if each.endswith("/data.pkl"))
        super().__init__(archive.open(name))
        self._archive, self._folder = archive, name.removesuffix(".pkl")

    def find_class(self, module: str, name: str) -> Any:
        if module == "torch" and name in _STORAGES:
            return _STORAGES[name]
        known = {
            ("torch._utils", "_rebuild_tensor_v2"): _tensor,
            ("collections", "OrderedDict"): OrderedDict,
            ("_k2.ragged", "RaggedTensor"): _RaggedTensor,
            ("k2.symbol_table", "SymbolTable"): _SymbolTable,
        }
        if (module, name) not in known:
            raise pickle.UnpicklingError(f"it would run {module}.{name}")
        return known[module, name]

    def persistent_load(self, reference: Any) -> NDArray[Any]:
        _, dtype, key, *_ = reference
        if dtype not in _STORAGES.values():
            raise pickle.UnpicklingError("a tensor has an unknown type")
        return np.frombuffer(self._archive.read(f"{self._folder}/{key}"), dtype)
