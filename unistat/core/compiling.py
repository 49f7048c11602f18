"""numba's decorator, with a cache that is never stale and may be unwritable."""

import hashlib
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba

_IMPORT = re.compile(r"(?m)^from ([\w.]+) import (\([^)]*|.*)")


def njit(**options: Any) -> Callable[[Any], Any]:
    """`numba.njit`. Where no folder can hold its cache, each process compiles for itself."""

    def decorate(function: Any) -> Any:
        try:
            kernel = numba.njit(**options)(function)
        except RuntimeError:  # neither the package's folder nor the user's cache is writable
            return numba.njit(**options | {"cache": False})(function)
        # numba watches only a kernel's own file, but compiles in what it uses from others. It has
        # no public way to name those.
        if index := getattr(getattr(kernel, "_cache", None), "_cache_file", None):
            index._source_stamp = _digest(function.__module__)
        return kernel

    return decorate


@cache
def _digest(module: str) -> str:
    """A digest of a module's source, and of all that it imports from its own package."""
    source = Path(sys.modules[module].__file__ or "").read_text("utf-8")
    used = [
        name
        for parent, names in _IMPORT.findall(source)
        if parent.split(".")[0] == module.split(".")[0]
        for name in (parent, *(f"{parent}.{word}" for word in re.findall(r"\w+", names)))
        if name in sys.modules
    ]
    return hashlib.sha256("".join([source, *map(_digest, used)]).encode()).hexdigest()
