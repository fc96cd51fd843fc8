"""The success region: walkable floor near a goal, from which a sight line reaches it."""

import math
from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike

from episode_core.arrays import Floats, Ints, Mask
from episode_core.config import Body
from episode_core.footprint import Footprint
from episode_core.geometry import Pose
from episode_core.grid import Cell, FloorMap
from episode_core.objects import SceneObject
from episode_core.paths import distance_field, shortest_path, sight_costs, taut_length

_BOX_ERROR_M = 0.15  # a labelled box may reach this far into the wall behind its object
_MARK_SPACING_M = 0.25
_OWN_FUZZ_M = 0.05  # a tall object's gaussians spill this far out of its box
_THINNEST_WALL_M = 0.10
_FACE_M = 0.15  # to see a spot this near to a box, from which the box shows, is to see the box
_BURIED_POINT_M = 0.5  # a typed point may be the centre of a wardrobe
_BURIED_SHARE = 0.1  # of the floor around it sees a point that lies in a plant


class SuccessRegion:
    """Without a floor map, as on a real robot, it is the radius alone."""

    def __init__(
        self, floor: FloorMap | None, goals: Sequence[SceneObject], radius_m: float, body: Body
    ) -> None:
        self._floor, self.radius_m, self.body = floor, radius_m, body
        self.goals = tuple(goals)
        self.footprints = [Footprint(goal.corners) for goal in goals]
        self._sights = [
            None if floor is None else _in_sight(floor, goal, footprint, radius_m, body)
            for goal, footprint in zip(goals, self.footprints, strict=True)
        ]

    @property
    def floor(self) -> FloorMap:
        assert self._floor is not None
        return self._floor

    def reached(self, xy: tuple[float, float]) -> SceneObject | None:
        """The goal that is within the radius of `xy` and in sight of it."""
        cell = None if self._floor is None else self._floor.cell_at(*xy)
        for goal, footprint, sight in zip(self.goals, self.footprints, self._sights, strict=True):
            in_sight = sight is None or (cell is not None and sight[cell])
            if in_sight and footprint.distance([xy])[0] <= self.radius_m:
                return goal
        return None

    def each_goal(self) -> list["SuccessRegion"]:
        if len(self.goals) == 1:
            return [self]
        return [SuccessRegion(self._floor, [goal], self.radius_m, self.body) for goal in self.goals]

    def nearest_points(self, xy: ArrayLike) -> Floats:
        """For points (N, 2), the nearest point of any goal, in a straight line."""
        each = np.stack([footprint.nearest(xy) for footprint in self.footprints])
        best = np.linalg.norm(each - np.asarray(xy), axis=2).argmin(axis=0)
        return each[best, np.arange(len(best))]

    @cached_property
    def walkable(self) -> Mask:
        return self.floor.walkable(self.body.radius_m)

    @cached_property
    def cells(self) -> Mask:
        cells = np.zeros_like(self.walkable)
        for footprint, sight in zip(self.footprints, self._sights, strict=True):
            assert sight is not None
            index = np.argwhere(self.walkable & sight)
            near = footprint.distance(self.floor.centers(index)) <= self.radius_m
            cells[tuple(index[near].T)] = True
        return cells

    @cached_property
    def field_m(self) -> Floats:
        """The grid's distance from each cell to the region: up to 2.8% over `geodesic_m`."""
        return distance_field(self.walkable, self.cells) * self.floor.resolution_m

    def connects(self, xy: tuple[float, float]) -> bool:
        """Whether the robot can walk from `xy` to the region."""
        cell = self.floor.cell_at(*xy)
        _, parts = cv2.connectedComponents(self.walkable.astype(np.uint8), connectivity=4)
        return cell is not None and parts[cell] in parts[self.cells]

    def geodesic_m(self, xy: tuple[float, float]) -> float:
        """The shortest walk from `xy` to the region; inf where there is none."""
        if self.reached(xy):
            return 0.0
        x, y = self.nearest_points([xy])[0].tolist()
        straight_m = math.dist(xy, (x, y)) - self.radius_m
        if self._floor is None or self._is_straight(Pose(*xy), (x, y), straight_m):
            return straight_m
        cell = self.floor.cell_at(*xy)
        if cell is None or not math.isfinite(self.field_m[cell]):
            return math.inf
        resolution_m = self.floor.resolution_m
        path = shortest_path(self.field_m, cell)
        # The walk begins at `xy` and ends at the radius, not at the centres of their cells.
        begin = cell + np.subtract(xy, self.floor.centers(cell))[::-1] / resolution_m * (1 - 1e-6)
        end = self.floor.centers(path[-1])
        overshoot_m = self.radius_m - math.dist(end, self.nearest_points([end])[0])
        length_m = taut_length(self.walkable, np.vstack([begin, path])) * resolution_m
        return max(length_m - min(overshoot_m, resolution_m), 1e-3)

    def _is_straight(self, start: Pose, xy: tuple[float, float], length_m: float) -> bool:
        """Whether a walk of this length toward `xy` is free, and ends in the region."""
        start = start.turned(start.bearing_to(xy))
        if length_m <= 0 or self.floor.travel(start, length_m, self.body.radius_m) < length_m:
            return False
        return self.reached(start.advanced(length_m + 1e-6).xy) is not None


def _in_sight(
    floor: FloorMap, goal: SceneObject, footprint: Footprint, radius_m: float, body: Body
) -> Mask:
    """The cells near a goal from which no wall hides it."""
    sight = np.zeros(floor.cells.shape, dtype=bool)
    reach_m = radius_m + floor.resolution_m
    low = np.maximum(floor.index(footprint.vertices.min(axis=0) - reach_m), 0)
    high = np.minimum(floor.index(footprint.vertices.max(axis=0) + reach_m) + 1, sight.shape)
    if (high <= low).any():
        return sight
    window = np.s_[low[0] : high[0], low[1] : high[1]]
    cells = floor.cells[window]
    index = np.indices(cells.shape).reshape(2, -1).T + low
    gap_m = footprint.distance(floor.centers(index)).reshape(cells.shape)

    eyes = np.ascontiguousarray(np.argwhere((gap_m <= reach_m) & (cells != Cell.WALL)))
    marks = floor.index(footprint.inner_points(_MARK_SPACING_M, _BOX_ERROR_M)) - low
    marks = np.unique(np.clip(marks, 0, high - low - 1), axis=0)
    hidden_m = sight_costs(cells == Cell.WALL, gap_m, eyes, marks)
    on_floor = cells[tuple(eyes.T)] == Cell.FLOOR

    if len(goal.corners) > 1:
        seen = hidden_m <= _excused_m(goal, body, hidden_m[on_floor], floor.resolution_m)
        # A ragged surface hides its own box from any line that meets it aslant.
        faces = eyes[seen & (gap_m[tuple(eyes.T)] <= _FACE_M)]
    else:
        seen, faces = hidden_m < 0, eyes[:0]
        if np.count_nonzero(seen & on_floor) < _BURIED_SHARE * np.count_nonzero(on_floor):
            faces = _faces(eyes[on_floor], gap_m, floor.resolution_m)
    seen[~seen] = sight_costs(cells == Cell.WALL, gap_m, eyes[~seen], faces) < 0
    sight[window][tuple(eyes[seen].T)] = True
    return sight


def _excused_m(goal: SceneObject, body: Body, hidden_m: Floats, resolution_m: float) -> float:
    """How near to a box a camera-high cell must be to count as the object itself."""
    is_tall = goal.corners[:, 2].max() > body.camera_height_m - _BOX_ERROR_M
    # A box that nothing sees, such as a picture sunk in its wall, shows on its least hidden side.
    least_hidden_m = hidden_m.min(initial=np.inf) + resolution_m / 2
    return float(max(_OWN_FUZZ_M if is_tall else -np.inf, min(least_hidden_m, _THINNEST_WALL_M)))


def _faces(floor_cells: Ints, gap_m: Floats, resolution_m: float) -> Ints:
    """The floor nearest to a point inside a tall object. To see that floor is to see the object."""
    distance_m = gap_m[tuple(floor_cells.T)]
    return floor_cells[distance_m <= min(distance_m.min() + resolution_m, _BURIED_POINT_M)]
