"""Where the body's centre may go on the robot's own map, and at what cost."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from episode_core.arrays import Bytes, Floats, Mask
from episode_core.config import Body
from episode_core.grid import Cell
from episode_core.objects import SceneObject
from episode_core.paths import distance_field
from episode_core.region import SuccessRegion
from vlm_policy.moves import comfort_cost
from vlm_policy.seeker.coverage import coarsened
from vlm_policy.seen_map import SeenMap

Bumps = Sequence[tuple[float, float]]  # where the executor stopped a step

_CELL_SLACK_M = 0.03  # a surface lies somewhere in its cell, so a gap is wider than the grid says
_MARGIN_M = 0.02  # splats, and real furniture, are a little larger than their depth
_MARGIN_SHARE = 0.25  # of how high the floor reads: where that is rough, so are the walls
_SQUEEZE_COST = 3.0
_UNSEEN_COST = 0.3
_SHADOW_M, _SHADOW_COST = 0.5, 2.0  # an obstacle tends to go on where the view of it ends
_BUMP_M, _BUMP_COST = 0.2, 6.0
_BUMP_PROVES_M = 0.5  # this near to a bump, a doubtful obstacle was probably real
_BLIND_M = 0.6
_BARE_LUMP, _NEARLY_SOLID = 1.15, 0.99
# Heights are doubtful over a band that grows with how high the floor reads, up to a limit.
_BAND_SHARE, _THINNEST_BAND_M, _SURELY_SOLID_M = 3.0, 0.06, 0.42
_HAZE_COST = 3.0
_AROUND_CELLS = 24


@dataclass(frozen=True, eq=False)
class Goal:
    """The floor within a radius of some points, and in sight of them."""

    points: Floats  # (N, 3)
    radius_m: float
    buried_m: float = 0.25  # a wall this near to them is the thing itself, or what it hangs on
    on_known_floor: bool = False  # no way to it leads through what was never seen


class Terrain:
    """What was never seen is taken to be floor."""

    def __init__(self, seen: SeenMap, body: Body, bumps: Bumps, squeeze: bool) -> None:
        self._body, self._seen, self.glimpsed = body, seen, seen.glimpsed
        solidity = self._solidity(bumps)
        cells = np.maximum(seen.floor.cells, np.uint8(Cell.FLOOR))
        cells[(cells == Cell.LOW) & (solidity < 1)] = Cell.FLOOR
        self.floor = replace(seen.floor, cells=cells)
        self.cost = self._cost(solidity, bumps)
        least_m = body.radius_m / 3 if squeeze else max(body.radius_m - _CELL_SLACK_M, 0.01)
        passable = self.floor.walkable(least_m).view(np.uint8)
        # The way that it came stays open, however tight the map has since made it look.
        trail = self.floor.index(seen.trail)[:, ::-1].astype(np.int32)
        cv2.polylines(passable, [np.vstack([trail, trail[-1:]])], False, 1, thickness=2)
        self.passable: Mask = passable.view(bool)

    @cached_property
    def known(self) -> Mask:
        """What was in view, and the ring around the body that a camera is blind to."""
        known = self.glimpsed.astype(np.uint8)
        for row, column in self.floor.index(self._seen.trail[::-2]).tolist():
            cv2.circle(known, (column, row), round(_BLIND_M / self.floor.resolution_m), 1, -1)
        return known.view(bool)

    def cells(self, goal: Goal) -> Mask:
        thing = SceneObject("goal", "goal", goal.points)
        point_body = replace(self._body, radius_m=self.floor.resolution_m / 4)
        index, cells = self.floor.index(goal.points[:, :2]), np.zeros_like(self.passable)
        reach = math.ceil(max(goal.radius_m, goal.buried_m) / self.floor.resolution_m) + 2
        low, high = np.maximum(index.min(axis=0) - reach, 0), index.max(axis=0) + reach + 1
        window = np.s_[low[0] : high[0], low[1] : high[1]]
        marks = np.zeros(cells[window].shape, dtype=np.uint8)
        marks[tuple((index - low).T)] = 1
        own = cv2.dilate(marks, self._disc(goal.buried_m)) > 0
        x, y = self.floor.centers(low - 0.5).tolist()
        near = np.where(own, np.uint8(Cell.FLOOR), self.floor.cells[window])
        floor = replace(self.floor, cells=near, origin_xy=(x, y))
        cells[window] = SuccessRegion(floor, [thing], goal.radius_m, point_body).cells
        return cells & self.passable

    def field_m(self, goal: Goal) -> Floats:
        """The cost from each cell to the goal. Beyond all that it knows, no way is shorter."""
        cells = self.cells(goal)
        x, y, width, height = cv2.boundingRect((self.glimpsed | cells).view(np.uint8))
        window = np.s_[
            max(y - _AROUND_CELLS, 0) : y + height + _AROUND_CELLS,
            max(x - _AROUND_CELLS, 0) : x + width + _AROUND_CELLS,
        ]
        field = np.full(cells.shape, np.inf)
        passable = self.passable & self.known if goal.on_known_floor else self.passable
        field[window] = distance_field(passable[window], cells[window], self.cost[window])
        return field * self.floor.resolution_m

    def walks_m(self, start: Floats, ends: Floats) -> Floats:
        """Rough lengths through what it knows, on a grid of half the resolution."""
        passable, sources = self._coarse, np.zeros_like(self._coarse)
        sources[tuple(self.floor.index(start) // 2)] = True
        field: Floats = distance_field(passable, sources)[tuple(self.floor.index(ends).T // 2)]
        return field * 2 * self.floor.resolution_m

    @cached_property
    def _coarse(self) -> Mask:
        return coarsened(self.passable & self.known)

    def _solidity(self, bumps: Bumps) -> Floats:
        """For each cell, from 0 up: how surely what stands on it is more than lumpy floor.

        Under 1 it is dear rather than closed, and the executor has the last word.
        """
        seen = self._seen
        lowest_m = max(self._body.climb_m, seen.haze_m)
        band_m = max(min(_BAND_SHARE * seen.haze_m, _SURELY_SOLID_M - lowest_m), _THINNEST_BAND_M)
        solidity = np.zeros(seen.floor.cells.shape, dtype=np.float32)
        row, column = seen.obstacle_cells.T
        heights = ((seen.obstacles[:, 2] - lowest_m) / band_m).astype(np.float32)
        np.maximum.at(solidity.ravel(), row * solidity.shape[1] + column, heights)
        proven = (self._count(bumps, _BUMP_PROVES_M) > 0) & (solidity > 0)
        solidity[seen.bare & (solidity < _BARE_LUMP)] = 0  # lumps move with the camera
        solidity[proven] = np.maximum(solidity[proven], _NEARLY_SOLID)
        return solidity

    def _cost(self, solidity: Floats, bumps: Bumps) -> Floats:
        """Per metre, where open floor costs 1."""
        radius_m, clearance_m = self._body.radius_m, self.floor.clearance_m
        roomy_m = radius_m + _MARGIN_SHARE * self._seen.haze_m
        unseen = self._seen.floor.cells == Cell.UNKNOWN
        haze = np.where(solidity < 1, solidity, np.float32(0))
        cost: Floats = (
            comfort_cost(self.floor, roomy_m + _MARGIN_M)
            + np.float32(_SQUEEZE_COST) * np.maximum((roomy_m - clearance_m) / _CELL_SLACK_M + 1, 0)
            + unseen * (_UNSEEN_COST + _SHADOW_COST * np.maximum(1 - clearance_m / _SHADOW_M, 0))
            + np.float32(_HAZE_COST) * cv2.dilate(haze, self._disc(radius_m + _MARGIN_M)) ** 2
            + np.float32(_BUMP_COST) * self._count(bumps, _BUMP_M)
        )
        return cost

    def _disc(self, radius_m: float) -> Bytes:
        side = 2 * round(radius_m / self._seen.floor.resolution_m) + 1
        return np.asarray(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side)))

    def _count(self, bumps: Bumps, radius_m: float) -> Bytes:
        """How many bumps lie within a radius of each cell."""
        floor, disc = self._seen.floor, self._disc(radius_m)
        count = np.zeros(floor.cells.shape, dtype=np.uint8)
        for row, column in floor.index(np.reshape(bumps, (-1, 2))) - len(disc) // 2:
            count[row : row + len(disc), column : column + len(disc)] += disc
        return count
