"""The user's files that a notebook's run depended on. A sweep loads this into each kernel."""

import os
import re
import sys
from pathlib import Path
from typing import Any

from unistat.core.files import PACKAGE, bundled
from unistat.lab.outputs import emit

# Code has its own digests. The rest belongs to the system or a library, or is a cache.
_NOT_DATA = re.compile(
    r"^/(proc|sys|dev|etc|usr/share|usr/lib)/|(site|dist)-packages|\btrials[/\\][0-9a-f]{32}"
    r"|\.(pyc?|nb[ic]|[ot]tf|ttc)$|fontlist-[^/\\]*$"
)
_read: dict[str, str | None] = {}
_written: set[str] = set()


def load_ipython_extension(shell: Any) -> None:
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and isinstance(arguments[0], str | bytes | os.PathLike):
        try:
            path = os.path.abspath(os.fsdecode(arguments[0]))
        except OSError:  # the working folder is gone, and the open will say so
            return
        if arguments[2] & (os.O_TRUNC | os.O_APPEND | os.O_WRONLY):
            _written.add(path)
        elif path not in _read and not _NOT_DATA.search(path):
            _read[path] = _stamp(path)


def _stamp(path: str) -> str | None:
    """What changes when a file does. A data file may be too large to digest for each run."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return f"{status.st_size} {status.st_mtime_ns}" if os.path.isfile(path) else None


def report() -> None:
    """Leave the user's modules and data files in the notebook's outputs."""
    from unistat.core.fingerprint import user_digests

    installed = tuple(f"{root}{os.sep}" for root in (PACKAGE, bundled("data")))
    data = {
        path: stamp
        for path, stamp in list(_read.items())
        if stamp and path not in _written and not path.startswith(installed)
    }
    emit("inputs", {"modules": user_digests(), "data": data}, {"text/plain": ""})


def unchanged(inputs: dict[str, Any] | None) -> bool:
    """Whether what `report` left still holds. None stands for a run that did not reach its end."""
    from unistat.core.fingerprint import files_digest

    if inputs is None or inputs["modules"] is None:  # or whose modules were edited meanwhile
        return False
    return all(_stamp(path) == stamp for path, stamp in inputs["data"].items()) and all(
        os.path.isfile(path) and files_digest([Path(path)]) == digest
        for path, digest in inputs["modules"].items()
    )
