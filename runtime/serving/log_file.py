"""Appending to a log that several processes share."""

import gzip
import logging
import os
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from budwood.dsl.errors import InputError
from budwood.runtime.model.files import StrPath
from budwood.runtime.model.json_lines import MAX_LINE_BYTES
from budwood.runtime.model.logs import LogTurn, encode_turn, read_turns

_log = logging.getLogger(__name__)


class LogFile:
    """Opened anew for each write, so that it can be rotated by renaming it."""

    def __init__(self, path: StrPath) -> None:
        self._path = Path(path).absolute()
        self._is_gzipped = self._path.suffix.lower() == ".gz"
        try:
            self._append(b"\n" if self._ends_mid_line() else b"")
        except OSError as error:
            raise InputError(path, f"cannot be written: {error.strerror}") from error

    def write(self, turn: LogTurn) -> bool:
        """False if the line is lost. The turn is stored by now, so it must not fail."""
        # The time comes first, so that `sort` merges the logs of several machines.
        now = datetime.now(UTC).isoformat(timespec="microseconds")
        line = b'{"time":"%s",%s' % (now.encode(), encode_turn(turn).removeprefix(b"{"))
        if len(line) > MAX_LINE_BYTES:  # it would make the whole log unreadable
            return False
        try:
            self._append(gzip.compress(line) if self._is_gzipped else line)
        except OSError as error:
            _log.error("%s cannot be written: %s", self._path, error.strerror)
            return False
        return True

    def _ends_mid_line(self) -> bool:
        """Also refuses a file that is there already and is not a log."""
        if not self._path.is_file() or not any(read_turns(self._path)) or self._is_gzipped:
            return False
        with self._path.open("rb") as file:
            file.seek(-1, os.SEEK_END)
            return file.read(1) != b"\n"

    def _append(self, content: bytes) -> None:
        """One write to a file in append mode is never mixed with another process's."""
        with open(self._path, "ab", buffering=0, opener=partial(os.open, mode=0o600)) as file:
            if (written := file.write(content)) < len(content):
                file.truncate(file.tell() - written)  # half a line would spoil the next one too
                raise OSError(0, "the disk is full")
