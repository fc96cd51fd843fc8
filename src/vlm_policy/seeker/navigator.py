"""Walks to a goal on the robot's own map, one verb at a time."""

import math
from dataclasses import replace

import numpy as np

from episode_core.arrays import Floats, Mask
from episode_core.geometry import Pose
from episode_core.grid import Cell, FloorMap
from episode_core.messages import Clamp, Observation, Step, Task, Verb
from episode_core.paths import shortest_path
from vlm_policy.moves import plan_moves, verb_toward
from vlm_policy.seeker.escape import Escape
from vlm_policy.seeker.gaze import Gaze
from vlm_policy.seeker.terrain import Goal, Terrain
from vlm_policy.seen_map import SeenMap

_HORIZON_M, _HORIZON_STEPS = 1.5, 4  # of the route, the part that is planned in whole moves
_ROUTE_MOVES = 5  # a route is searched for again after these, in case a shorter one has opened
_DEARER_M = 0.75  # or as soon as it costs this much more than it did
_AROUND_M = 3.0
_WEDGED_M = 0.15  # between two refusals
_CIRCLE_STEPS = 10
_BOX_M = 1.5
_HOLE_M = 1.5  # a far hole lies along the same heading from anywhere this near
_TURN_COST_M = 0.2  # a turn adds no length, but it takes a step
_CLOSED = 1e6
_UNSEEN_CELLS = 3  # under the next step; fewer are gaps between rays


class Navigator:
    """It owns the robot's memory of the floor: what it saw, and where it was blocked."""

    def __init__(self, task: Task, gaze: Gaze) -> None:
        self.seen = SeenMap(task.body)
        self.route: Floats = np.empty((0, 2))
        self.escape = Escape(task, gaze)
        self._task, self._gaze = task, gaze
        self._bumps: list[tuple[float, float]] = []
        self._refused: list[Pose] = []
        self._holes: list[Pose] = []
        self._terrain: Terrain | None = None
        self._squeezes = self._is_wedged = False
        self._no_way: list[Goal] = []
        self._goal: Goal | None = None
        self._to_go_m: Floats = np.empty((0, 0))
        self._route_cost_m: Floats = np.empty(0)
        self._moves_on_route, self._is_walking = 0, False
        self._move: Pose | None = None  # where the next `forward` ends
        self._move_cost = 0.0

    @property
    def terrain(self) -> Terrain:
        if self._terrain is None:
            self._terrain = Terrain(self.seen, self._task.body, self._bumps, self._squeezes)
        return self._terrain

    @property
    def plan(self) -> Floats:
        """The route, if the last verb followed it."""
        return self.route if self._is_walking else self.route[:0]

    @property
    def setbacks(self) -> int:
        return len(self._bumps) + len(self._holes) // 2

    @property
    def is_boxed_in(self) -> bool:
        """Whether it has yet to get away from where it began."""
        return bool(np.ptp(self.seen.trail, axis=0).max() < _BOX_M)

    def setbacks_near(self, xy: tuple[float, float], radius_m: float) -> int:
        return sum(math.dist(xy, bump) <= radius_m for bump in self._bumps)

    def update(self, observation: Observation) -> None:
        self.seen.update(observation)
        self.escape.update(observation)
        self._is_wedged = False
        self._pose, self._terrain, self._is_walking = observation.pose, None, False
        if (step := observation.last_step) and step.verb == Verb.FORWARD:
            self._move = None
            self._moves_on_route += 1
            self._learn(step)

    def cover(self, goal: Goal) -> bool:
        """Make room on the map for a goal and a way around to it. True if the map grew."""
        shape = self.seen.floor.cells.shape
        for corner in (goal.points.min(axis=0), goal.points.max(axis=0)):
            self.seen.cover(corner[:2], goal.radius_m + _AROUND_M)
        if has_grown := self.seen.floor.cells.shape != shape:
            self._terrain = None
        return has_grown

    def squeeze(self) -> bool:
        """From now on, try gaps that look too narrow. False if it already does."""
        was_careful, self._squeezes = not self._squeezes, True
        self._no_way, self._terrain, self._goal = [], None, None
        return was_careful

    def forget(self) -> None:
        """Doors open and people move on: drop whatever blocks the way, until it is met again."""
        self.seen.forget_obstacles()
        self._no_way = []
        self._refused, self._terrain, self._goal = [], None, None

    def arrived(self, goal: Goal) -> bool:
        low, high = goal.points[:, :2].min(axis=0), goal.points[:, :2].max(axis=0)
        if self._pose.distance_to(tuple(np.clip(self._pose.xy, low, high))) > goal.radius_m + 0.1:
            return False
        return bool(self.terrain.cells(goal)[self._cell])

    def toward(self, goal: Goal) -> Verb | None:
        """The next verb on the way to a goal that it has not reached; None if there is no way."""
        if self._is_wedged and self._can_back_out():
            self._is_wedged, self._goal = False, None
            return Verb.BACK
        if goal in self._no_way:
            return None
        if goal is self._goal and self._move is not None:
            # It finishes a turn before it thinks again, or each new view could turn it back.
            verb, self._is_walking = verb_toward(self._pose, self._move, self._task), True
            if verb != Verb.FORWARD:
                return verb
        for _ in range(3):
            if goal is not self._goal or self._route_is_stale():
                self._find_route(goal)
            if not len(self.route):
                self._no_way.append(goal)
                return None
            if self._move is None or not self._move_is_free(self._move):
                self._move = self._plan_move()
            if self._move is not None:
                self._is_walking = True
                verb = verb_toward(self._pose, self._move, self._task)
                return self._mind_the_floor() if verb == Verb.FORWARD else verb
            self._bump(tuple(self.route[min(len(self.route) - 1, 3)]))
        return None

    def may_look_up(self) -> bool:
        """Whether it knows the floor of its next step, and of the route just beyond."""
        ahead = np.vstack([self._pose.advanced(self._task.step_m).xy, self.route[:20:2]])
        return self._gaze.is_down and self._unseen_cells(ahead) < _UNSEEN_CELLS

    def cost_m(self, goal: Goal) -> float:
        return float(self.terrain.field_m(goal)[self._cell])

    @property
    def _cell(self) -> tuple[int, int]:
        row, column = self.seen.floor.index(self._pose.xy).tolist()
        return row, column

    def _learn(self, step: Step) -> None:
        if step.clamp in (Clamp.MAP, Clamp.HOLE, Clamp.DEPTH) or (
            step.clamp == Clamp.NONE and step.moved < step.asked / 4  # wheels that spin
        ):
            again = any(step.pose.distance_to(pose.xy) < _WEDGED_M for pose in self._refused[-1:])
            self._is_wedged = step.clamp == Clamp.MAP or (again and step.clamp != Clamp.HOLE)
            self._refused.append(step.pose)
            ahead = step.pose.advanced(self._task.body.radius_m + 0.05).xy
            # Over floor that it has seen, a hole is far away: only this heading is closed.
            if step.clamp != Clamp.HOLE or self._unseen_cells([ahead]) >= _UNSEEN_CELLS:
                self._bump(ahead)
            else:
                self._holes.append(step.pose)
            if step.clamp == Clamp.MAP:  # it may have touched anywhere along its front
                self._bump(step.pose.advanced(self._task.body.radius_m / 2).xy)
        else:
            lately_m = np.linalg.norm(self.seen.trail[-_CIRCLE_STEPS:] - step.pose.xy, axis=1)
            if np.count_nonzero(lately_m < step.asked / 3) > 2:  # it is going round in circles
                self._bump(step.pose.xy)

    def _can_back_out(self) -> bool:
        behind = self._pose.advanced(-self._task.step_m)
        is_seen = self._unseen_cells([behind.xy]) < _UNSEEN_CELLS
        return is_seen and self._worst_cost(behind) < _CLOSED

    def _bump(self, xy: tuple[float, float]) -> None:
        self._bumps.append(xy)
        self._terrain = self._goal = None

    def _find_route(self, goal: Goal) -> None:
        self._goal, self._to_go_m, self._moves_on_route = goal, self.terrain.field_m(goal), 0
        self.route, self._move = np.empty((0, 2)), None
        if math.isfinite(self._to_go_m[self._cell]):
            self.route = self.seen.floor.centers(shortest_path(self._to_go_m, self._cell))
            self._route_cost_m = self._cost_along_route_m()

    def _cost_along_route_m(self) -> Floats:
        index = tuple(self.terrain.floor.index(self.route).T)
        lengths_m = np.linalg.norm(np.diff(self.route, axis=0, prepend=self.route[:1]), axis=1)
        return np.where(self.terrain.passable[index], self.terrain.cost[index] * lengths_m, np.inf)

    def _route_is_stale(self) -> bool:
        if (
            self._moves_on_route >= _ROUTE_MOVES
            or self._to_go_m.shape != self.seen.floor.cells.shape
        ):
            return True
        if not len(self.route) or not 0 < self._to_go_m[self._cell] < math.inf:
            return True
        passed = np.linalg.norm(self.route - self._pose.xy, axis=1).argmin()
        self.route, self._route_cost_m = self.route[passed:], self._route_cost_m[passed:]
        rise_m = self._cost_along_route_m() - self._route_cost_m
        return bool(np.maximum(rise_m, 0).sum() > _DEARER_M)

    def _plan_move(self) -> Pose | None:
        """The first of the whole moves that get a horizon further along the route."""
        terrain, task, cell = self.terrain, self._task, np.array(self._cell)
        horizon_m = max(_HORIZON_M, _HORIZON_STEPS * task.step_m)
        reach = math.ceil((horizon_m + 2 * task.step_m) / terrain.floor.resolution_m)
        low, high = np.maximum(cell - reach, 0), cell + reach + 1
        window = np.s_[low[0] : high[0], low[1] : high[1]]
        x, y = terrain.floor.centers(low - 0.5).tolist()
        # `passable` has allowed for the body already, so a point moves on it.
        local = FloorMap(
            terrain.passable[window].astype(np.uint8), (x, y), terrain.floor.resolution_m
        )
        point = replace(task, body=replace(task.body, radius_m=local.resolution_m / 4))
        further: Mask = self._to_go_m[window] <= max(self._to_go_m[self._cell] - horizon_m, 0)
        moves = plan_moves(
            local,
            terrain.cost[window],
            further,
            lambda xy: further[local.cell_at(*xy)],
            self._pose,
            point,
            self._refused,
            _TURN_COST_M,
            [pose.yaw_rad for pose in self._holes if pose.distance_to(self._pose.xy) < _HOLE_M],
        )
        if not moves:
            return None
        self._move_cost = self._worst_cost(moves[0])
        return moves[0]

    def _move_is_free(self, move: Pose) -> bool:
        """Along the heading that it has: a real base ends its turns a little off."""
        move = self._pose.advanced(self._pose.distance_to(move.xy))
        return self._worst_cost(move) <= self._move_cost + 1

    def _worst_cost(self, move: Pose) -> float:
        terrain = self.terrain
        index = tuple(terrain.floor.index(np.linspace(self._pose.xy, move.xy, 9)[2:]).T)
        return float(np.where(terrain.passable[index], terrain.cost[index], _CLOSED).max())

    def _mind_the_floor(self) -> Verb:
        """A level camera misses what is low and near: look before stepping on unseen floor."""
        front = self._pose.advanced(self._task.step_m).xy
        if self._gaze.can_look_down and self._unseen_cells([front]) >= _UNSEEN_CELLS:
            return Verb.LOOK_DOWN
        return Verb.FORWARD

    def _unseen_cells(self, centers: Floats | list[tuple[float, float]]) -> int:
        """How many cells of unseen floor the body would cover, standing at each of `centers`."""
        floor = self.seen.floor
        reach = round(self._task.body.radius_m / floor.resolution_m)
        disc = np.argwhere(np.ones((2 * reach + 1,) * 2)) - reach
        disc = disc[np.linalg.norm(disc, axis=1) <= reach]
        index = (floor.index(centers)[:, None] + disc).reshape(-1, 2)
        index = np.unique(np.clip(index, 0, np.array(floor.cells.shape) - 1), axis=0)
        return int(np.count_nonzero(floor.cells[tuple(index.T)] == Cell.UNKNOWN))
