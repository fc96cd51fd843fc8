"""How likely the target is in each place, from the company that it keeps."""

import numpy as np

from episode_core.arrays import Floats
from episode_core.grid import FloorMap
from vlm_policy.grounding.vocabulary import ROOMS, THINGS

_IN_ROOM = np.array([[thing in things for things in ROOMS.values()] for thing in THINGS], float)
_SHARPNESS = 15.0  # per unit of cosine between two labels
_REACH_M = 2.0  # about half a room
_MOST = 1.2  # log of the factor that hints can raise a place by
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

    def add(self, thing: str, xy: tuple[float, float]) -> None:
        self._hints[thing, round(xy[0] / _REACH_M), round(xy[1] / _REACH_M)] = xy
        self._weights = np.empty((0, 0))

    def weights(self, grid: FloorMap) -> Floats:
        """A factor for each cell: 1 where nothing is known."""
        if self._weights.shape != grid.cells.shape:
            self._weights = self._vote(grid)
        return self._weights

    def _vote(self, grid: FloorMap) -> Floats:
        rows, columns = grid.cells.shape
        x = grid.origin_xy[0] + (np.arange(columns) + 0.5) * grid.resolution_m
        y = grid.origin_xy[1] + (np.arange(rows) + 0.5) * grid.resolution_m
        vote, votes = np.zeros((rows, columns)), np.full((rows, columns), 0.5)
        for (thing, _, _), (hint_x, hint_y) in self._hints.items():
            if affinity := self._affinity[thing]:
                near = np.outer(
                    *(np.exp(-0.5 * (d / _REACH_M) ** 2) for d in (y - hint_y, x - hint_x))
                )
                vote += affinity * near
                votes += near
        weights: Floats = np.exp(vote / votes)
        return weights
