"""Chooses where to look next. A frontier is a place from which unsearched space can be seen."""

import math
from collections.abc import Callable

import numpy as np

from episode_core.arrays import Floats, Mask
from episode_core.geometry import Pose
from episode_core.messages import Task
from episode_core.paths import distance_field
from vlm_policy.seeker.coverage import Coverage
from vlm_policy.seeker.gaze import Gaze
from vlm_policy.seeker.navigator import Navigator
from vlm_policy.seeker.terrain import Goal

Ranking = Callable[
    [Floats, Floats], Floats
]  # of frontiers, from their promised area and their cost

_BLOCK = 8  # cells to a side; each block offers its roomiest cell
_RAYS = 60
_WORTH_A_WALK_M2, _MORE_PER_M = 2.2, 0.06
_WORTH_A_TURN_M2 = 1.8
_WORTH_A_STEP_M2 = 1.2  # of those that it spends to look aside and back, on its way
_BEYOND_M2, _BEYOND_SHARE = 8.0, 0.25  # behind an opening of a metre; how far hints count there
_LOYALTY = 1.3  # to the frontier that it is walking to
_BOLDNESS = 0.9  # under 1, it finishes the small rooms of a wing before it leaves for a large one
_FIXED_M = 2.0  # what any frontier costs, in turns and looks
_ONWARD = 0.15
_SPENT_M, _SHUNNED_M = 0.5, 1.5  # around a place that it has been to, or failed to get to
_MOST_SETBACKS = 3
_SHOWN_APART_M = 1.5


def by_promise_and_cost(promise_m2: Floats, cost_m: Floats) -> Floats:
    return promise_m2**_BOLDNESS / (cost_m + _FIXED_M)


def by_cost(promise_m2: Floats, cost_m: Floats) -> Floats:
    return 1 / (cost_m + _FIXED_M)


class Explorer:
    def __init__(
        self, task: Task, navigator: Navigator, coverage: Coverage, gaze: Gaze, ranking: Ranking
    ) -> None:
        self.goal: Goal | None = None
        self.frontiers: Floats = np.empty((0, 2))  # the best of each neighbourhood, for show
        self._task, self._navigator, self._coverage = task, navigator, coverage
        self._gaze, self._ranking = gaze, ranking
        self._spent: list[tuple[float, ...]] = []  # x, y and radius
        self._setbacks_before = 0

    def choose(self, pose: Pose, weights: Floats) -> None:
        """Set `goal` to the best frontier, or to None where none is left."""
        xy, cost_m = self._places(pose)
        rays_rad = np.arange(_RAYS) * (math.tau / _RAYS)
        # Only a view that is worth turning to is worth walking to.
        in_view = self._in_view(rays_rad, rays_rad)
        gains_m2 = self._coverage.gains(xy, rays_rad, np.sqrt(weights)).worth_m2
        views_m2 = np.einsum("pr,vr->pv", gains_m2, in_view)
        worthwhile = views_m2.max(axis=1) >= _WORTH_A_WALK_M2 + _MORE_PER_M * cost_m
        xy, cost_m = xy[worthwhile], cost_m[worthwhile]
        area_m2, opening_m = np.sum(self._coverage.gains(xy, rays_rad, weights), axis=2)
        # As much may lie beyond a narrow way as beyond a wide one, and in another kind of room.
        hints = weights[tuple(self._coverage.grid.index(xy).T)] ** _BEYOND_SHARE
        ranks = self._ranking(area_m2 + _BEYOND_M2 * np.sqrt(opening_m) * hints, cost_m)
        is_loyal = self.goal is not None
        if self.goal is not None:
            ranks[np.linalg.norm(xy - self.goal.points[0, :2], axis=1) < 1.0] *= _LOYALTY
        # Turning round takes steps too.
        bearings_rad = np.arctan2(*(xy - pose.xy).T[::-1]) - pose.yaw_rad
        ranks *= 1 + _ONWARD * np.cos(bearings_rad)
        xy = xy[np.argsort(-ranks, kind="stable")]
        self.frontiers = _spread(xy)
        if not len(xy):
            self.goal = None
        elif self.goal is None or math.dist(xy[0], self.goal.points[0, :2]) > _SPENT_M:
            radius_m = max(0.25, 0.75 * self._task.step_m)
            self.goal = Goal(np.array([[*xy[0], 0.0]]), radius_m, on_known_floor=True)
            if not is_loyal:
                self._setbacks_before = self._navigator.setbacks

    def leave(self) -> None:
        """The goal has given what it can, or cannot be reached."""
        if self.goal is not None:
            radius_m = _SHUNNED_M if self.is_thwarted else _SPENT_M
            self._spent.append((*self.goal.points[0, :2], radius_m))
        self.goal = None

    def start_over(self) -> None:
        self._spent, self.goal = [], None

    @property
    def is_thwarted(self) -> bool:
        return self._navigator.setbacks - self._setbacks_before >= _MOST_SETBACKS

    def best_yaw(self, arrived: bool, weights: Floats) -> float | None:
        """Where to point the camera from here, if any view is worth it: the nearest good one."""
        turn_rad = math.radians(self._task.rules.turn_deg)
        rays_rad = np.arange(-_RAYS, _RAYS) * (math.pi / _RAYS)
        eye, weights = self._gaze.eye[None, :2], np.sqrt(weights) if arrived else weights
        gains_m2 = self._coverage.gains(eye, self._gaze.yaw_rad + rays_rad, weights).worth_m2
        half = int(math.pi / turn_rad + 1e-9)
        turns_rad = np.array(sorted(range(-half, half + 1), key=abs)) * turn_rad
        views_m2 = (self._in_view(rays_rad, turns_rad) * gains_m2).sum(axis=1)
        steps = 1 + 2 * np.abs(turns_rad) / turn_rad
        views_m2 *= views_m2 >= (_WORTH_A_TURN_M2 if arrived else _WORTH_A_STEP_M2 * steps)
        if not views_m2.any():
            return None
        return self._gaze.yaw_rad + float(turns_rad[(views_m2 / (2 + np.abs(turns_rad))).argmax()])

    def _in_view(self, rays_rad: Floats, yaws_rad: Floats) -> Mask:
        """(yaws, rays)."""
        in_view: Mask = np.cos(rays_rad - yaws_rad[:, None]) > math.cos(
            self._coverage.half_view_rad
        )
        return in_view

    def _places(self, pose: Pose) -> tuple[Floats, Floats]:
        """Places all over the floor that it can reach through what it has seen, and their costs."""
        terrain, floor = self._navigator.terrain, self._navigator.terrain.floor
        here = np.zeros_like(terrain.passable)
        here[tuple(floor.index(pose.xy))] = True
        field = distance_field(terrain.passable & terrain.known, here, terrain.cost)
        ease = (
            floor.clearance_m.clip(max=0.6) / terrain.cost * np.isfinite(field) * terrain.glimpsed
        )
        rows, columns = np.array(ease.shape) // _BLOCK
        blocks = (
            ease.reshape(rows, _BLOCK, columns, _BLOCK).swapaxes(1, 2).reshape(rows, columns, -1)
        )
        block = np.argwhere(blocks.max(axis=2) > 0)
        index = block * _BLOCK + np.column_stack(
            np.divmod(blocks[tuple(block.T)].argmax(axis=1), _BLOCK)
        )
        xy = floor.centers(index)
        spent = np.reshape(self._spent, (-1, 1, 3))
        fresh = (np.linalg.norm(xy - spent[..., :2], axis=2) > spent[..., 2]).all(axis=0)
        return xy[fresh], field[tuple(index[fresh].T)] * floor.resolution_m


def _spread(xy: Floats) -> Floats:
    kept = []
    while len(xy):
        kept.append(xy[0])
        xy = xy[np.linalg.norm(xy - xy[0], axis=1) > _SHOWN_APART_M]
    return np.reshape(kept, (-1, 2))
