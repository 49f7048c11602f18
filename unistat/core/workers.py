"""How many cores to use, threads for compiled kernels, and progress bars."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Any, TypeVar

from unistat.core.checks import as_count

T = TypeVar("T")
R = TypeVar("R")

_THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "NUMBA")


def count_workers(workers: int | None = None) -> int:
    """`workers` if given, else the variable UNISTAT_WORKERS, else the cores open to us."""
    if workers is not None:
        return as_count(workers, "workers")
    if setting := os.environ.get("UNISTAT_WORKERS"):
        return as_count(int(setting) if setting.isdecimal() else setting, "UNISTAT_WORKERS")
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def core_limits(cores: int) -> dict[str, str]:
    """Environment variables that hold a child process to this many cores."""
    names = ["UNISTAT_WORKERS", *(f"{library}_NUM_THREADS" for library in _THREAD_VARIABLES)]
    return dict.fromkeys(names, str(cores))


def one_thread() -> AbstractContextManager[Any]:
    """A context that holds BLAS and OpenMP to one thread."""
    return _thread_pools(len(sys.modules)).limit(limits=1)


def blas_threads(most: int) -> AbstractContextManager[Any]:
    """A context that holds BLAS to at most this many threads."""
    blas = _thread_pools(len(sys.modules)).select(user_api="blas")
    return blas.limit(limits=min([most, *(library["num_threads"] for library in blas.info())]))


@lru_cache(maxsize=1)
def _thread_pools(imported: int) -> Any:
    """Finding the libraries takes a millisecond, so it is done again only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def thread_map(
    function: Callable[[T], R], items: Iterable[T], workers: int | None = None
) -> Iterator[R]:
    """`map` on threads, in order, for work that releases the GIL."""
    count = count_workers(workers)
    if count == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(count) as pool:
        yield from pool.map(function, items)


class _NotebookLine:
    """A stream that is one line of a cell's output. Text on stderr would leave a red box."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self._handle: Any = None

    def write(self, text: str) -> None:
        from IPython.display import display

        line = {"text/plain": text.strip()} if text.strip() else {}
        if self._handle:
            self._handle.update(line, raw=True)
        elif line:
            self._handle = display(line, raw=True, display_id=True)


def progress_bar(total: int, description: str, *, show: bool = True) -> Any:
    """A tqdm bar that appears after two seconds, where a person is watching."""
    from tqdm import tqdm

    in_kernel = type(sys.stderr).__module__.startswith("ipykernel")
    watched = in_kernel or (sys.stderr is not None and sys.stderr.isatty())
    hidden = not (show and watched) or bool(os.environ.get("UNISTAT_NO_PROGRESS"))
    file = _NotebookLine() if in_kernel else None
    return tqdm(total=total, desc=description, file=file, delay=2, leave=False, disable=hidden)
