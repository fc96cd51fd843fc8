"""A way out of fog. Where a splat was poorly trained, each view paints walls that another lacks."""

import math

import numpy as np

from episode_core.geometry import Pose, wrap_angle
from episode_core.messages import Observation, Task, Verb
from vlm_policy.seeker.gaze import Gaze

_FAR_ENOUGH_M = 3.0
_TURN_M = 0.1  # of depth, what a turn costs
_OUT_M = 0.7
_MOST_STEPS = 60


class Escape:
    """It ignores the map, and walks where single views look deepest."""

    def __init__(self, task: Task, gaze: Gaze) -> None:
        self._gaze, self._turn_rad = gaze, math.radians(task.rules.turn_deg)
        self._views: list[tuple[Pose, float]] = []  # from this spot, and how deep each is
        self._refused: list[Pose] = []
        self._began: Observation | None = None

    def update(self, observation: Observation) -> None:
        self._now, pose, step = observation, observation.pose, observation.last_step
        if step and step.verb in (Verb.FORWARD, Verb.BACK):
            if step.moved > step.asked / 2:
                self._views, self._refused = [], []
            elif step.verb == Verb.FORWARD:
                self._refused.append(pose)
        height, width = observation.depth.shape
        ahead = observation.depth[height // 4 : -height // 4 : 8, 3 * width // 8 : -3 * width // 8]
        depth_m = float(np.median(np.nan_to_num(ahead)))
        self._views.append((pose, min(depth_m, _FAR_ENOUGH_M)))

    def begin(self) -> None:
        self._began = self._now

    def act(self) -> Verb | None:
        """None unless it has begun and is not out yet."""
        began, pose = self._began, self._now.pose
        if began is None:
            return None
        if pose.distance_to(began.pose.xy) > _OUT_M or self._now.step > began.step + _MOST_STEPS:
            self._began = None
            return None
        ways = [
            (depth_m - _TURN_M * self._turns(view, pose), view.yaw_rad)
            for view, depth_m in self._views
            if all(self._turns(view, refused) > 0.5 for refused in self._refused)
        ]
        if not ways:
            return Verb.TURN_LEFT
        # Looking down shows the executor what is low and near.
        return self._gaze.aim(max(ways)[1], down=True) or Verb.FORWARD

    def _turns(self, a: Pose, b: Pose) -> float:
        return abs(wrap_angle(a.yaw_rad - b.yaw_rad)) / self._turn_rad
