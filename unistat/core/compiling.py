"""numba's decorator, for installs that may be read-only."""

from collections.abc import Callable
from typing import Any

import numba


def njit(**options: Any) -> Callable[[Any], Any]:
    """`numba.njit`. Where no folder can hold its cache, each process compiles for itself."""

    def decorate(function: Any) -> Any:
        try:
            return numba.njit(**options)(function)
        except RuntimeError:  # neither the package's folder nor the user's cache is writable
            return numba.njit(**options | {"cache": False})(function)

    return decorate
