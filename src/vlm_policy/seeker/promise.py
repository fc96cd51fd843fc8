"""How likely the target is in each place, from the company that it keeps."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from episode_core.arrays import Floats, Mask
from episode_core.grid import FloorMap
from vlm_policy.grounding.vocabulary import NEIGHBOURS, ROOMS, THINGS

_IN_ROOM = np.array([[thing in things for things in ROOMS.values()] for thing in THINGS], float)
_ROOM_OF_THING = _IN_ROOM / np.maximum(_IN_ROOM.sum(axis=1, keepdims=True), 1)
_ADJOINS = np.array([[a == b or {a, b} in map(set, NEIGHBOURS) for a in ROOMS] for b in ROOMS])
_ROOM_M, _WING_M = 1.7, 5.0  # how far a vote reaches, on each of its two questions
_APART_M = 1.5  # nearer hints of one name are one thing
_BEFORE_M = 0.5
_BLOCK = 4  # cells to a side; this coarse, most doors are shut
_ABSTAINING, _VIEW_VOTES = 1.5, 3.0  # votes; a thing casts one
# Logs of the least and the most that hints make of a place, and of what lies beyond its doors.
_HERE, _NEXT_DOOR = (-2.2, 2.0), (-2.0, 0.6)


class Weights(NamedTuple):
    """A factor for each cell. It is 1 where nothing is known."""

    here: Floats
    next_door: Floats


class Promise:
    """A stove makes its surroundings promising for whatever reads like a thing of the kitchen."""

    def __init__(self, resemblance: Floats) -> None:
        """`resemblance` is how much the target's name reads like each of `THINGS`, in shares."""
        rooms = resemblance @ _ROOM_OF_THING  # sums to 0 for what stands anywhere
        fit = rooms / max(rooms.max(), 1e-9)
        here, next_door = np.interp(fit, (0, 1), _HERE), (_ADJOINS * fit).max(axis=1)
        logs = rooms.sum() * np.column_stack([here, np.interp(next_door, (0, 1), _NEXT_DOOR)])
        self._factors = np.exp(logs)  # (rooms, 2)
        self._hints: dict[tuple[str | int, ...], tuple[Floats, Floats]] = {}
        self._weights: Weights | None = None

    def add(self, thing: str, xy: Floats, seen_from: Floats) -> None:
        """The hint is put a little before the thing, so that it falls on its side of a wall."""
        xy = xy + _BEFORE_M * (seen_from - xy) / max(math.dist(seen_from, xy), _BEFORE_M)
        self._cast(thing, xy, _ROOM_OF_THING[THINGS.index(thing)])

    def add_view(self, rooms: Floats, xy: Floats) -> None:
        """`rooms` are the chances that a picture of the place `xy` shows each of `ROOMS`."""
        self._cast(int(rooms.argmax()), xy, _VIEW_VOTES * rooms)

    def weights(self, walls: FloorMap) -> Weights:
        """On a grid that is 1 at walls."""
        if self._weights is None or self._weights.here.shape != walls.cells.shape:
            self._weights = self._vote(walls)
        return self._weights

    def _cast(self, name: str | int, xy: Floats, rooms: Floats) -> None:
        if votes := rooms.sum():
            ballot = votes * np.append(np.log(rooms @ self._factors / votes), 1)
            self._hints[name, *np.rint(xy / _APART_M).astype(int)] = xy, ballot
            self._weights = None

    def _vote(self, walls: FloorMap) -> Weights:
        rows, columns = walls.cells.shape
        blocks = walls.cells.reshape(rows // _BLOCK, _BLOCK, columns // _BLOCK, _BLOCK)
        is_open, block_m = blocks.max(axis=(1, 3)) == 0, _BLOCK * walls.resolution_m
        votes = np.zeros((*is_open.shape, 3), np.float32)
        for xy, ballot in self._hints.values():
            if cell := walls.cell_at(*xy):
                votes[cell[0] // _BLOCK, cell[1] // _BLOCK] += ballot
        # Where a place has few votes of its own, it is taken for any room of its wing.
        next_door = _tally(votes[..., 1:], is_open, _WING_M / block_m, 0.0)
        here = _tally(votes[..., ::2], is_open, _ROOM_M / block_m, next_door)
        fine = [cv2.resize(np.exp(log), (columns, rows)) for log in (here, next_door)]
        return Weights(*np.array(fine, np.float32))


def _tally(votes: Floats, is_open: Mask, reach: float, prior: Floats | float) -> Floats:
    """Sums and counts seep over the floor, so they fill a room and hardly get through its door."""
    floor = np.repeat(is_open[..., None], 2, axis=2).astype(np.float32)
    around = np.maximum(cv2.blur(floor, (3, 3)), 1e-3)
    votes = votes * (math.tau * reach**2)
    for _ in range(round(1.5 * reach**2)):  # each adds 2/3 to the variance
        votes = cv2.blur(votes * floor, (3, 3)) / around
    return (votes[..., 0] + _ABSTAINING * prior) / (votes[..., 1] + _ABSTAINING)
