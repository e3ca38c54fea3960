"""Reloading a model in the background when it is updated."""

import logging
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from onoma.model.store import model_version

_Loaded = TypeVar("_Loaded")

logger = logging.getLogger(__name__)


class Reloading(Generic[_Loaded]):
    """Holds what `load` returns, and calls it again in the background when the model changes."""

    def __init__(self, load: Callable[[], _Loaded], model: Path | None) -> None:
        self._load, self._model, self._loading = load, model, threading.Lock()
        self.reload()

    def current(self) -> _Loaded:
        """Return the newest that is ready. It never waits."""
        if self._version() not in (self._seen, b"") and self._loading.acquire(blocking=False):
            threading.Thread(target=self._follow, name="onoma-reload").start()
        return self._loaded

    def reload(self) -> None:
        """Load again now. If that raises, what was loaded stays."""
        with self._loading:
            self._take_up()

    def _follow(self) -> None:
        try:
            self._take_up()
            logger.info("Now using the updated %s", self._model)
        except Exception as error:
            logger.warning("%s has changed, but the old model stays in use: %s", self._model, error)
        finally:
            self._loading.release()

    def _take_up(self) -> None:
        while True:
            self._seen = self._version()
            try:
                self._loaded = self._load()
                return
            except Exception:
                if self._version() == self._seen:  # else an update deleted parts as they were read
                    raise

    def _version(self) -> bytes:
        return model_version(self._model) if self._model else b""
