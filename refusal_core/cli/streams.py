"""Standard streams that outlive their reader, so that `| head -1` changes no result."""

import io
import sys
from typing import Any


class _Tolerant(io.FileIO):
    """Once a write has failed, later ones are dropped: Python would try them again at exit."""

    ignored: type[OSError] = OSError
    _failed = False

    def write(self, data: Any, /) -> int:
        if not self._failed:
            try:
                return super().write(data)
            except OSError as error:
                self._failed = True
                if not isinstance(error, self.ignored):
                    raise
        return memoryview(data).nbytes


def outlive_readers() -> None:
    """Output that cannot be stored, as on a full disk, is still an error."""
    for name, ignored in (("stdout", BrokenPipeError), ("stderr", OSError)):
        stream = getattr(sys, name)
        if not isinstance(stream, io.TextIOWrapper):
            continue
        stream.reconfigure(errors="replace")
        if not stream.isatty():
            raw = _Tolerant(stream.fileno(), "w", closefd=False)
            raw.ignored = ignored
            text = io.TextIOWrapper(
                io.BufferedWriter(raw), stream.encoding, "replace", line_buffering=True
            )
            setattr(sys, name, text)
