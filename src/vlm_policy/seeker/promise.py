"""How likely the target is in each place, from the company that it keeps."""

import math

import cv2
import numpy as np

from episode_core.arrays import Floats
from episode_core.grid import FloorMap
from vlm_policy.grounding.vocabulary import ROOMS, THINGS

_IN_ROOM = np.array([[thing in things for things in ROOMS.values()] for thing in THINGS], float)
_SHARPNESS = 15.0  # per unit of cosine between two labels
_REACH_M = 2.5  # about half a room
_APART_M = 1.5  # nearer hints of one name are one thing
_BEFORE_M = 0.5
_BLOCK = 4  # cells to a side; this coarse, most doors are shut
_ABSTAINING = 1.5  # votes
_MOST = 1.6  # log of the factor that hints can raise a place by
_LEAST = -1.8  # and lower it by


class Promise:
    """A stove makes its surroundings promising for whatever reads like a thing of the kitchen."""

    def __init__(self, likeness: Floats) -> None:
        """`likeness` is the cosine between the target's name and each of `THINGS`."""
        resembles = np.exp(_SHARPNESS * (likeness - likeness.max()))
        rooms_of_thing = _IN_ROOM / np.maximum(_IN_ROOM.sum(axis=1, keepdims=True), 1)
        rooms = resembles @ rooms_of_thing / resembles.sum()  # sums to 0 for what stands anywhere
        together = _IN_ROOM @ rooms
        apart = _IN_ROOM.any(axis=1) * (rooms.sum() - together)
        self._affinity = dict(zip(THINGS, _MOST * together + _LEAST * apart, strict=True))
        self._hints: dict[tuple[str, int, int], tuple[float, float]] = {}
        self._weights: Floats = np.empty((0, 0))

    def add(self, thing: str, xy: Floats, seen_from: Floats) -> None:
        """The hint is put a little before the thing, so that it falls on its side of a wall."""
        if self._affinity[thing]:
            x, y = xy + _BEFORE_M * (seen_from - xy) / max(math.dist(seen_from, xy), _BEFORE_M)
            self._hints[thing, round(x / _APART_M), round(y / _APART_M)] = x, y
        self._weights = np.empty((0, 0))

    def weights(self, walls: FloorMap) -> Floats:
        """A factor for each cell of a grid that is 1 at walls. It is 1 where nothing is known."""
        if self._weights.shape != walls.cells.shape:
            self._weights = self._vote(walls)
        return self._weights

    def _vote(self, walls: FloorMap) -> Floats:
        """Votes seep over the floor, so they fill a room and hardly get through its door."""
        rows, columns = walls.cells.shape
        blocks = walls.cells.reshape(rows // _BLOCK, _BLOCK, columns // _BLOCK, _BLOCK)
        is_open = np.repeat(blocks.max(axis=(1, 3))[..., None] == 0, 2, axis=2).astype(np.float32)
        reach = _REACH_M / (_BLOCK * walls.resolution_m)
        votes = np.zeros_like(is_open)
        for (thing, _, _), xy in self._hints.items():
            if cell := walls.cell_at(*xy):
                votes[cell[0] // _BLOCK, cell[1] // _BLOCK] += self._affinity[thing], 1
        votes *= math.tau * reach**2
        around = np.maximum(cv2.blur(is_open, (3, 3)), 1e-3)
        for _ in range(round(1.5 * reach**2)):  # each adds 2/3 to the variance
            votes = cv2.blur(votes * is_open, (3, 3)) / around
        coarse = np.exp(votes[..., 0] / (votes[..., 1] + _ABSTAINING))
        return np.asarray(cv2.resize(coarse, (columns, rows)))
