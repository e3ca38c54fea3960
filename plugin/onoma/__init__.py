"""Gets new proper names into speech transcripts. Start with `Recoverer`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from onoma.api.recoverer import Recoverer as Recoverer
    from onoma.api.result import Result as Result
    from onoma.api.stream import Stream as Stream
    from onoma.names.lists import ListedName as ListedName
    from onoma.recovery.options import RecoveryOptions as RecoveryOptions
    from onoma.recovery.results import Hit as Hit
    from onoma_kws.errors import OnomaError as OnomaError
    from onoma_kws.utterance import Edit as Edit


# Each is imported when first asked for, so that the command line starts quickly.
_MODULES = {
    "Edit": "onoma_kws.utterance",
    "Hit": "onoma.recovery.results",
    "ListedName": "onoma.names.lists",
    "OnomaError": "onoma_kws.errors",
    "Recoverer": "onoma.api.recoverer",
    "RecoveryOptions": "onoma.recovery.options",
    "Result": "onoma.api.result",
    "Stream": "onoma.api.stream",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'onoma' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
