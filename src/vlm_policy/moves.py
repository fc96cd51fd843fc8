"""Plans in the robot's own vocabulary: whole turns and whole steps, on a floor map."""

import heapq
import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np

from episode_core.arrays import Floats, Mask
from episode_core.geometry import Pose, wrap_angle
from episode_core.grid import FloorMap
from episode_core.messages import Task, Verb
from episode_core.paths import distance_field

_TURN_COST_M = 0.02  # breaks ties toward straight runs
_CUT_COST_M = 2.0  # a step that the map cuts is a collision: a last resort
_SHUNNED_COST_M = 0.6
_COMFORT_M = 0.15  # beyond the body; depth and map disagree by about this much
_CRAMPED_COST = 4.0
_GREED = 1.2  # 30 degree headings cost a few percent over the field, which would flood the search
_MAX_EXPANSIONS = 20_000
_SAME_PLACE_M = 0.1


def comfort_cost(floor: FloorMap, radius_m: float) -> Floats:
    """A cost per metre that rises from 1 as the body nears an obstacle."""
    cramped = np.clip(1 - (floor.clearance_m - radius_m) / _COMFORT_M, 0, 1)
    cost: Floats = 1 + _CRAMPED_COST * cramped**2
    return cost


def plan_moves(
    floor: FloorMap,
    cost: Floats,
    goal: Mask,
    arrived: Callable[[tuple[float, float]], object],
    start: Pose,
    task: Task,
    refused: Sequence[Pose] = (),
    turn_cost_m: float = _TURN_COST_M,
    shunned_rad: Sequence[float] = (),
) -> list[Pose] | None:
    """The pose after each `forward` from `start` until `arrived`; None if there is no way.

    `goal` marks the cells where `arrived` holds. No move passes a `refused` pose on its heading,
    and one along a `shunned_rad` heading is a last resort.
    """
    walkable = floor.walkable(task.body.radius_m)
    to_go_m = distance_field(walkable, goal, cost) * floor.resolution_m
    cost = np.pad(np.where(walkable, cost, np.inf), 1, constant_values=np.inf)
    if (cell := floor.cell_at(*start.xy)) is None or not math.isfinite(to_go_m[cell]):
        return None
    order, half_turn_rad = itertools.count(), math.radians(task.rules.turn_deg) / 2
    queue: list[tuple[float, int, float, list[Pose]]] = [(0.0, next(order), 0.0, [start])]
    expanded: set[tuple[int, int] | None] = set()
    while queue and len(expanded) < _MAX_EXPANSIONS:
        _, _, spent_m, poses = heapq.heappop(queue)
        pose = poses[-1]
        if arrived(pose.xy):
            return poses[1:]
        if (cell := floor.cell_at(*pose.xy)) in expanded:
            continue
        expanded.add(cell)
        for after, cost_m in _moves(floor, cost, pose, task, refused, turn_cost_m):
            if (cell := floor.cell_at(*after.xy)) is not None and cell not in expanded:
                if any(abs(wrap_angle(after.yaw_rad - yaw)) < half_turn_rad for yaw in shunned_rad):
                    cost_m += _SHUNNED_COST_M
                estimate_m = spent_m + cost_m + _GREED * to_go_m[cell]
                heapq.heappush(queue, (estimate_m, next(order), spent_m + cost_m, [*poses, after]))
    return None


def verb_toward(pose: Pose, after: Pose, task: Task) -> Verb:
    """The next verb of the move that ends at `after`."""
    off_rad = wrap_angle(after.yaw_rad - pose.yaw_rad)
    if abs(off_rad) <= math.radians(task.rules.turn_deg) / 2:
        return Verb.FORWARD
    return Verb.TURN_LEFT if off_rad > 0 else Verb.TURN_RIGHT


def _moves(
    floor: FloorMap,
    padded_cost: Floats,
    pose: Pose,
    task: Task,
    refused: Sequence[Pose],
    turn_cost_m: float,
) -> list[tuple[Pose, float]]:
    """Where one step takes the robot on each heading that it can turn to, and at what cost."""
    turn_rad = math.radians(task.rules.turn_deg)
    half = int(math.pi / turn_rad + 1e-9)
    turns = np.arange(-half, half + 1)
    yaws = pose.yaw_rad + turns * turn_rad
    samples = math.ceil(4 * task.step_m / floor.resolution_m)
    along_m = task.step_m * np.arange(1, samples + 1) / samples
    xy = pose.xy + along_m[:, None] * np.stack([np.cos(yaws), np.sin(yaws)], axis=1)[:, None]
    index = np.clip(floor.index(xy) + 1, 0, np.array(padded_cost.shape) - 1)
    costs_m = np.cumsum(padded_cost[index[..., 0], index[..., 1]], axis=1) * along_m[0]
    reached = np.isfinite(costs_m).sum(axis=1)
    for other in refused:
        if pose.distance_to(other.xy) <= task.step_m + _SAME_PLACE_M:
            passes = np.linalg.norm(xy - other.xy, axis=2).min(axis=1) <= _SAME_PLACE_M
            reached[passes & (np.cos(yaws - other.yaw_rad) > math.cos(turn_rad / 2))] = 0
    moves = []
    for heading in np.flatnonzero(reached):
        last = reached[heading] - 1
        x, y = xy[heading, last].tolist()
        cost_m = costs_m[heading, last] + turn_cost_m * abs(turns[heading])
        after = Pose(x, y, wrap_angle(yaws[heading]))
        moves.append((after, cost_m + _CUT_COST_M * (last < samples - 1)))
    return moves
