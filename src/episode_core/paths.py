"""Shortest paths on a grid. Lengths are in cells."""

import math

import numpy as np
from numba import njit

from episode_core.arrays import Floats, Ints, Mask

# Sixteen directions keep a grid path within 2.8% of the straight line; eight are 8% off.
_MOVES = np.array(
    [(r, c) for r in range(-2, 3) for c in range(-2, 3) if math.gcd(r, c) == 1], dtype=np.int64
)


def distance_field(passable: Mask, sources: Mask, cost: Floats | None = None) -> Floats:
    """From every cell to the nearest passable source; inf where there is no way.

    `cost` multiplies the length of the way through each cell.
    """
    weight = np.full(np.add(passable.shape, 4), np.inf)
    np.copyto(weight[2:-2, 2:-2], 1.0 if cost is None else cost, where=passable)
    field = _dijkstra(weight, np.flatnonzero(np.pad(sources & passable, 2)))
    return np.ascontiguousarray(field[2:-2, 2:-2])


def shortest_path(field: Floats, start: tuple[int, int]) -> Ints:
    """The cells (N, 2) from `start`, which must have a finite distance, down to a source."""
    path: Ints = _descend(field, start[0], start[1])
    return path


def taut_length(passable: Mask, path: Floats) -> float:
    """The length of `path` pulled tight around its corners, which removes the grid's bias."""
    blocked, points = ~passable, path
    for _ in range(2):  # once from each end
        points = np.ascontiguousarray(_pull(blocked, points)[::-1])
    return float(np.linalg.norm(np.diff(points, axis=0), axis=1).sum())


@njit(cache=True)
def sight_costs(blocked: Mask, costs: Floats, eyes: Ints, marks: Ints) -> Floats:
    """For each eye, the least cost of the first blocked cell toward a mark; -inf if clear."""
    least = np.full(len(eyes), np.inf)
    for eye in range(len(eyes)):
        for mark in marks:
            hit = _first_blocked(blocked, eyes[eye, 0], eyes[eye, 1], mark[0], mark[1])
            if hit < 0:
                least[eye] = -np.inf
                break
            least[eye] = min(least[eye], costs.flat[hit])
    return least


@njit(cache=True)
def _first_blocked(blocked: Mask, row: int, column: int, to_row: int, to_column: int) -> int:
    """Flat index of the first blocked cell on the line between two cells of the grid, or -1.

    The walk never steps diagonally, so it cannot slip through a thin slanted wall.
    """
    rows, columns = abs(to_row - row), abs(to_column - column)
    row_step, column_step = (1 if to_row > row else -1), (1 if to_column > column else -1)
    rows_done = columns_done = 0
    while not blocked[row, column]:
        if rows_done == rows and columns_done == columns:
            return -1
        if (2 * columns_done + 1) * rows < (2 * rows_done + 1) * columns:
            column += column_step
            columns_done += 1
        else:
            row += row_step
            rows_done += 1
    return int(row * blocked.shape[1] + column)


@njit(cache=True, inline="always")
def _open(values: Floats, row: int, column: int, d_row: int, d_column: int) -> bool:
    """Whether a move ends on, and passes over, cells with finite values only."""
    rows, columns = values.shape
    if not (0 <= row + d_row < rows and 0 <= column + d_column < columns):
        return False
    if abs(d_row) == abs(d_column) and not (
        values[row + d_row, column] < np.inf or values[row, column + d_column] < np.inf
    ):
        return False
    half_row, half_column = int(d_row / 2), int(d_column / 2)
    return bool(
        values[row + d_row, column + d_column] < np.inf
        and values[row + half_row, column + half_column] < np.inf
        and values[row + d_row - half_row, column + d_column - half_column] < np.inf
    )


@njit(cache=True, nogil=True)
def _dijkstra(weight: Floats, sources: Ints) -> Floats:
    """`weight` has a rim of two closed cells.

    No move is shorter than the least weight, so all cells that near to the nearest open one are
    settled together, with no heap.
    """
    columns, weights, least = weight.shape[1], weight.ravel(), weight.min()
    lengths, offsets = np.sqrt((_MOVES**2).sum(axis=1)), _MOVES[:, 0] * columns + _MOVES[:, 1]
    field, front = np.full(weight.size, np.inf), np.empty(weight.size, np.int64)
    field[sources], front[: len(sources)] = 0.0, sources
    first, end = 0, len(sources)
    while first < end:
        limit, settled = np.inf, first
        for at in range(first, end):
            limit = min(limit, field[front[at]] + least)
        for at in range(first, end):
            if field[front[at]] <= limit:
                front[at], front[settled] = front[settled], front[at]
                settled += 1
        for cell in front[first:settled]:
            row, column, distance = cell // columns, cell % columns, field[cell]
            for move in range(len(_MOVES)):
                to = np.uint64(cell + offsets[move])
                further = distance + lengths[move] * (weights[cell] + weights[to]) / 2
                if further < field[to] and _open(
                    weight, row, column, _MOVES[move, 0], _MOVES[move, 1]
                ):
                    front[end] = to
                    end += field[to] == np.inf
                    field[to] = further
        first = settled
    return field.reshape(weight.shape)


@njit(cache=True)
def _descend(field: Floats, row: int, column: int) -> Ints:
    path = [(row, column)]
    while True:
        steepest, best = 0.0, -1
        for move in range(len(_MOVES)):
            d_row, d_column = _MOVES[move, 0], _MOVES[move, 1]
            if _open(field, row, column, d_row, d_column):
                drop = field[row, column] - field[row + d_row, column + d_column]
                slope = drop / math.hypot(d_row, d_column)
                if slope > steepest:
                    steepest, best = slope, move
        if best < 0:
            return np.array(path)
        row, column = row + _MOVES[best, 0], column + _MOVES[best, 1]
        path.append((row, column))


@njit(cache=True)
def _pull(blocked: Mask, path: Floats) -> Floats:
    """`path` with each stretch that a straight line can replace laid along that line."""
    pulled = [(path[0, 0], path[0, 1])]
    anchor = 0
    while anchor < len(path) - 1:
        end = len(path) - 1
        row, column = round(path[anchor, 0]), round(path[anchor, 1])
        while end > anchor + 1 and (
            _first_blocked(blocked, row, column, round(path[end, 0]), round(path[end, 1])) >= 0
        ):
            end -= 1
        for between in range(1, end - anchor + 1):
            along = between / (end - anchor)
            pulled.append(
                (
                    path[anchor, 0] + along * (path[end, 0] - path[anchor, 0]),
                    path[anchor, 1] + along * (path[end, 1] - path[anchor, 1]),
                )
            )
        anchor = end
    return np.array(pulled)
