"""All pairs of complete, ordered columns at once, as matrix products of their scores."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from unistat.core.algebra import kernel
from unistat.core.ranks import Codes
from unistat.core.types import FloatArray, IntArray
from unistat.core.workers import thread_map
from unistat.lp.margins import ORDER, SHAPE, margin, new_memory
from unistat.lp.pairwise import Coded, conclude

_BLOCK_COLUMNS = 256
_CHUNK_CELLS = 1 << 21
_FEWEST_TABLE_CELLS = 1 << 20


@dataclass(frozen=True, eq=False)
class Block:
    """Some columns' score tables, level by level in one array. Untied columns share a table."""

    columns: IntArray
    tables: FloatArray
    starts: IntArray
    """Where each column's table starts."""
    offsets: IntArray
    """Where each column's scores start among the block's, and where the last end."""
    summaries: FloatArray


@kernel
def _gather(
    codes: Codes,
    columns: IntArray,
    tables: FloatArray,
    starts: IntArray,
    offsets: IntArray,
    first_row: int,
    out: FloatArray,
) -> None:
    """Fill `out` with the scores of the rows from `first_row` on."""
    for band in range(0, len(out), 64):  # a band of `out` stays in the cache
        for c in range(len(columns)):
            offset, terms = offsets[c], offsets[c + 1] - offsets[c]
            for i in range(band, min(band + 64, len(out))):
                source = starts[c] + codes[columns[c], first_row + i] * terms
                for j in range(terms):
                    out[i, np.uint64(offset + j)] = tables[np.uint64(source + j)]


@kernel
def _conclude_pairs(
    products: FloatArray,
    n: int,
    pairs: IntArray,
    x_offsets: IntArray,
    x_summaries: FloatArray,
    y_offsets: IntArray,
    y_summaries: FloatArray,
) -> FloatArray:
    out = np.empty((len(pairs), 4))
    for row in range(len(pairs)):
        a, b = pairs[row, 0], pairs[row, 1]
        x, y = x_summaries[a], y_summaries[b]
        weighted = plain = 0.0
        for j in range(x_offsets[a + 1] - x_offsets[a]):
            for k in range(y_offsets[b + 1] - y_offsets[b]):
                square = (products[x_offsets[a] + j, y_offsets[b] + k] / n) ** 2
                plain += square
                weighted += x[SHAPE + j] * y[SHAPE + k] * square
        conclude(out[row], weighted, plain, x, y)
    return out


def _owners(coded: Coded, columns: IntArray) -> IntArray:
    """For each column, the place of the column whose table it uses."""
    untied = coded.sizes[columns] == coded.codes.shape[1]
    return np.where(untied, untied.argmax(), np.arange(len(columns)))


def _block(coded: Coded, columns: IntArray, workers: int) -> Block:
    owners, shared = np.unique(_owners(coded, columns), return_inverse=True)
    sizes = coded.sizes[columns[owners]]
    terms = np.minimum(sizes - 1, ORDER)
    ends = np.cumsum(sizes * terms)
    starts, tables = ends - sizes * terms, np.empty(ends[-1])

    def fill(place: int) -> FloatArray:
        counts = np.bincount(coded.codes[columns[owners[place]]]).astype(np.float64)
        table, _, summary = margin(counts, False, new_memory())
        tables[starts[place] : ends[place]].reshape(table.T.shape)[:] = table.T
        return summary

    summaries = np.array(list(thread_map(fill, range(len(owners)), workers)))
    offsets = np.concatenate([[0], np.cumsum(terms[shared])])
    return Block(columns, tables, starts[shared], offsets, summaries[shared])


def _products(codes: Codes, x: Block, y: Block) -> FloatArray:
    """The sums over all rows of each product of two scores."""
    n, blocks = codes.shape[1], (x,) if x is y else (x, y)
    rows = min(n, _CHUNK_CELLS // int(max(x.offsets[-1], y.offsets[-1])))
    buffers = [np.empty((rows, block.offsets[-1])) for block in blocks]
    total = np.zeros((x.offsets[-1], y.offsets[-1]))
    part = np.empty_like(total)
    for first in range(0, n, rows):
        scores = [buffer[: n - first] for buffer in buffers]
        for block, out in zip(blocks, scores, strict=True):
            _gather(codes, block.columns, block.tables, block.starts, block.offsets, first, out)
        total += np.matmul(scores[0].T, scores[-1], out=part)
    return total


def _split(coded: Coded, columns: IntArray) -> list[IntArray]:
    """Runs of columns whose tables take no more room than the input does."""
    n = coded.codes.shape[1]
    cells = np.where(coded.sizes[columns] == n, 0, ORDER * coded.sizes[columns])
    runs = np.cumsum(cells) // max(coded.codes.size, _FEWEST_TABLE_CELLS)
    parts = np.split(columns, np.flatnonzero(np.diff(runs)) + 1)
    return [run for part in parts for run in np.array_split(part, -(-len(part) // _BLOCK_COLUMNS))]


def measure_all(
    coded: Coded, columns: IntArray, workers: int
) -> Iterator[tuple[IntArray, FloatArray]]:
    """Batches of pairs of these columns, with their results. P-values that take permutations
    are left as NaN."""
    runs = _split(coded, columns) if len(columns) > 1 else []
    for index, run in enumerate(runs):
        x = _block(coded, run, workers)
        for other in runs[index:]:
            y = x if other is run else _block(coded, other, workers)
            local = np.ascontiguousarray(np.argwhere(x.columns[:, None] < y.columns))
            products, n = _products(coded.codes, x, y), coded.codes.shape[1]
            sides = x.offsets, x.summaries, y.offsets, y.summaries
            pairs = np.column_stack([x.columns[local[:, 0]], y.columns[local[:, 1]]])
            yield pairs, _conclude_pairs(products, n, local, *sides)
            del y, products
