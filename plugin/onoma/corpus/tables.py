"""The files of a model's part: JSON tables and arrays.

A part is either whole, or a *layer* over a whole one beside it, its *base*. A layer holds only what
an update changed, and reads as if it were whole.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onoma_kws.runtime import arrays
from onoma_kws.storage.versions import read_versioned, write_versioned

# Rows, and the row of the base before which they go: one for all, or one for each. None appends.
Insertion = tuple[NDArray[Any], arrays.Ints | int | None]


def save_table(directory: Path, name: str, **fields: Any) -> None:
    write_versioned(directory / f"{name}.json", fields)


def load_table(directory: Path, name: str, *keys: str) -> dict[str, Any]:
    """Return some fields of the directory's own table."""
    with read_versioned(directory / f"{name}.json", kind="a part of a model") as table:
        return {key: table[key] for key in keys}


def save_layer(
    directory: Path, base: Path, changes: Mapping[str, NDArray[Any] | Insertion]
) -> None:
    """Make a directory a layer. `changes` replace the base's arrays, or add rows to them."""
    inserted = []
    for name, change in changes.items():
        path = directory / name
        if isinstance(change, tuple):
            rows, places = change
            places = len(arrays.load_array(base, name)) if places is None else places
            arrays.save_arrays(path, rows=rows, places=np.asarray(places))
            inserted.append(name)
        else:
            arrays.save_arrays(path.parent, **{path.name: change})
    save_table(directory, "layer", base=base.name, changed=list(changes), inserted=inserted)


def base_of(directory: Path) -> Path:
    """Return the base of a layer, or the directory itself if it is whole."""
    if not (directory / "layer.json").exists():
        return directory
    return directory.with_name(Path(load_table(directory, "layer", "base")["base"]).name)


def load_array(directory: Path, name: str) -> NDArray[Any]:
    """Map an array of a part into memory. One to which a layer adds rows is copied."""
    if (base := base_of(directory)) == directory:
        return arrays.load_array(directory, name)
    layer = load_table(directory, "layer", "changed", "inserted")
    if name not in layer["inserted"]:
        return arrays.load_array(directory if name in layer["changed"] else base, name)
    rows, places = (arrays.load_array(directory / name, each) for each in ("rows", "places"))
    return np.insert(arrays.load_array(base, name), places, rows, axis=0)
