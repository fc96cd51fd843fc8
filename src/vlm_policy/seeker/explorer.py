"""Chooses where to look next. A frontier is a place from which unsearched space can be seen."""

import math

import numpy as np

from episode_core.arrays import Floats, Mask
from episode_core.geometry import Pose
from episode_core.messages import Task
from episode_core.paths import distance_field
from vlm_policy.seeker.coverage import Coverage, Gains
from vlm_policy.seeker.gaze import Gaze
from vlm_policy.seeker.itinerary import MOST_STOPS, Ranking, Stops
from vlm_policy.seeker.navigator import Navigator
from vlm_policy.seeker.promise import Weights
from vlm_policy.seeker.terrain import Goal

_BLOCK = 8  # cells to a side; each block offers its roomiest cell
_RAYS = 60
_WORTH_A_WALK_M2 = 1.8
_WORTH_A_TURN_M2 = 1.4
_WORTH_A_STEP_M2 = 1.2  # of those that it spends to look aside and back, on its way
_DOOR_M, _ROOM_M2, _ROOM_M = 0.8, 16.0, 6.0  # what lies behind an opening, and the walk round it
_LOOK_M, _ABOUT_TURN_M = 1.5, 1.5  # what turns cost, as a walk of as many steps
_LOYALTY, _LOYALTY_M = 0.3, 1.0  # to the frontier that it is walking to
_PICK_M = 8.0  # of two stops that show the same, it is small enough to favour the nearer
_APART_M, _OWN_SHARE = 1.5, 0.4  # a stop lies this far from others, and shows this much alone
_SPENT_M, _SHUNNED_M = 0.5, 1.5  # around a place that it has been to, or failed to get to
_MOST_SETBACKS = 3


class Explorer:
    def __init__(
        self, task: Task, navigator: Navigator, coverage: Coverage, gaze: Gaze, ranking: Ranking
    ) -> None:
        self.goal: Goal | None = None
        self.frontiers: Floats = np.empty((0, 2))  # best first
        self._task, self._navigator, self._coverage = task, navigator, coverage
        self._gaze, self._ranking = gaze, ranking
        self._spent: list[tuple[float, ...]] = []  # x, y and radius
        self._setbacks_before = 0

    def choose(self, pose: Pose, weights: Weights) -> None:
        """Set `goal` to the best frontier, or to None where none is left."""
        xy, stops = self._stops(pose, weights)
        if len(xy):
            # Turning round takes steps too.
            bearings_rad = np.arctan2(*(xy - pose.xy).T[::-1]) - pose.yaw_rad
            away_m = stops.away_m + _ABOUT_TURN_M * (1 - np.cos(bearings_rad)) / 2
            away_m -= _LOYALTY_M * self._is_at_goal(xy)
            xy = xy[np.argsort(-self._ranking(stops._replace(away_m=away_m)), kind="stable")]
        self.frontiers, is_loyal = xy, self.goal is not None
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
        eye, weights = self._gaze.eye[None, :2], _lenient(weights) if arrived else weights
        gains_m2 = self._coverage.gains(eye, self._gaze.yaw_rad + rays_rad, weights).worth_m2
        half = int(math.pi / turn_rad + 1e-9)
        turns_rad = np.array(sorted(range(-half, half + 1), key=abs)) * turn_rad
        views_m2 = (self._in_view(rays_rad, turns_rad) * gains_m2).sum(axis=1)
        steps = 1 + 2 * np.abs(turns_rad) / turn_rad
        views_m2 *= views_m2 >= (_WORTH_A_TURN_M2 if arrived else _WORTH_A_STEP_M2 * steps)
        if not views_m2.any():
            return None
        return self._gaze.yaw_rad + float(turns_rad[(views_m2 / (2 + np.abs(turns_rad))).argmax()])

    def _stops(self, pose: Pose, weights: Weights) -> tuple[Floats, Stops]:
        """The best place of each neighbourhood."""
        xy, cost_m = self._places(pose)
        rays_rad = np.arange(_RAYS) * (math.tau / _RAYS)
        # Only a view that is worth turning to is worth walking to.
        gains_m2 = self._coverage.gains(xy, rays_rad, _lenient(weights.here)).worth_m2
        views_m2 = np.einsum("pr,vr->pv", gains_m2, self._in_view(rays_rad, rays_rad))
        worthwhile = views_m2.max(axis=1) >= _WORTH_A_WALK_M2
        xy, cost_m = xy[worthwhile], cost_m[worthwhile]
        hints = weights.next_door[tuple(self._coverage.grid.index(xy).T)]
        promise_m2, _ = _prospects(self._coverage.gains(xy, rays_rad, weights.here), hints)
        appeal = promise_m2 / (cost_m + _PICK_M) * (1 + _LOYALTY * self._is_at_goal(xy))

        picked: list[int] = []
        prospects, fields_m, shown = [], [], self._coverage.shown()
        while appeal.any() and len(picked) < MOST_STOPS:
            place = int(appeal.argmax())
            gains, after = self._coverage.gains_after(xy[place], weights.here, shown)
            adds_m2, stay_m = np.ravel(_prospects(gains, hints[place]))
            if adds_m2 >= _OWN_SHARE * promise_m2[place] or not picked:
                picked.append(place)
                prospects.append((adds_m2, stay_m))
                fields_m.append(self._navigator.terrain.walks_m(xy[place], xy))
                appeal[fields_m[-1] < _APART_M], shown = 0, after
            appeal[np.linalg.norm(xy - xy[place], axis=1) < _SPENT_M] = 0
        apart_m = np.reshape(fields_m, (len(picked), len(xy)))[:, picked]
        adds_m2, stay_m = np.reshape(prospects, (-1, 2)).T
        return xy[picked], Stops(adds_m2, stay_m, cost_m[picked], apart_m)

    def _is_at_goal(self, xy: Floats) -> Mask:
        goal_xy = np.inf if self.goal is None else self.goal.points[0, :2]
        near: Mask = np.linalg.norm(xy - goal_xy, axis=1) < 1.0
        return near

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


def _lenient(weights: Floats) -> Floats:
    """Even a room of the wrong kind is worth a glance."""
    lenient: Floats = np.maximum(weights, np.sqrt(weights))
    return lenient


def _prospects(gains: Gains, hints: Floats) -> tuple[Floats, Floats]:
    """`promise_m2` and `stay_m`. As much may lie behind a door as behind a wide opening, and in
    another kind of room.
    """
    area_m2, opening_m = np.sum(gains, axis=2)
    rooms = np.minimum(opening_m / _DOOR_M, 1)
    return area_m2 + _ROOM_M2 * rooms * hints, _LOOK_M + _ROOM_M * rooms
