"""The model being served, which follows its file."""

import logging
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

T = TypeVar("T")
_log = logging.getLogger(__name__)


class ModelFile(Generic[T]):
    """`current` is replaced in one step, so a turn that has begun ends on the model it took."""

    def __init__(self, path: Path, load: Callable[[Path], T]) -> None:
        self.path = path
        self.refusal: str | None = None  # why the file as it now stands is not being served
        self._load = load
        self._lock = threading.Lock()
        self._seen = self._stamp()
        self.current = load(path)

    def reload(self, *, force: bool = False) -> None:
        """Load the file if it has changed. If it cannot be used, the last good model stays."""
        with self._lock:
            # Taken first: a file that is still being copied then counts as changed next time.
            stamp = self._stamp()
            if stamp == self._seen and not force:
                return
            self._seen = stamp
            try:
                self.current, self.refusal = self._load(self.path), None
            except Exception as error:  # whatever is wrong with it, users must not notice
                self.refusal = str(error)
                _log.error("Still serving the last model, since the new one is refused: %s", error)

    def _stamp(self) -> tuple[int, ...] | None:
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
