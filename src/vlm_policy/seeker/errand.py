"""One episode's walk to a given point."""

import math

import numpy as np

from episode_core.messages import Observation, Task, Verb
from vlm_policy.seeker.gaze import Gaze
from vlm_policy.seeker.navigator import Navigator
from vlm_policy.seeker.terrain import Goal

# How far inside the success radius it stops, and how deep in a wall the goal may lie: at first, and
# where that leaves no way.
_TOLERANCES_M = ((0.1, 0.25), (0.04, 0.6))
_SETBACKS, _LEAST_INSIDE_M = 2, 0.005
_FURTHEST_M = 25.0  # the map grows to hold the goal, so a further one is reached in stages


class Errand:
    def __init__(
        self, task: Task, goal_xy: tuple[float, float], navigator: Navigator, gaze: Gaze
    ) -> None:
        self.note = ""
        self._task, self._goal_xy, self._navigator, self._gaze = task, goal_xy, navigator, gaze
        self._stage: tuple[float, float] | None = None
        self._goals: list[Goal] = []
        self._near_m = task.rules.radius_m + task.step_m
        self._sight = Goal(np.array([[*goal_xy, 0.0]]), self._near_m, _TOLERANCES_M[-1][1])

    def act(self, observation: Observation) -> Verb:
        pose, navigator, gaze = observation.pose, self._navigator, self._gaze
        self._set_goals(pose.xy)
        # Where little floor lies inside the radius, it takes the first spot there that it gets to.
        is_cramped = navigator.setbacks_near(self._goal_xy, self._near_m) >= _SETBACKS
        is_inside = pose.distance_to(self._goal_xy) < self._task.rules.radius_m - _LEAST_INSIDE_M
        for goal in self._goals:
            if navigator.arrived(goal) or (
                is_cramped and is_inside and navigator.arrived(self._sight)
            ):
                # Facing it shows a wall in between, if the map lacked one.
                self.note = "at the goal"
                return gaze.aim(pose.yaw_rad + pose.bearing_to(self._goal_xy)) or Verb.STOP
            if verb := navigator.toward(goal):
                length_m = np.linalg.norm(np.diff(navigator.route, axis=0), axis=1).sum()
                self.note = f"{length_m:.1f} m to go, if what is unseen is free"
                sees_far = gaze.pitch_rad + gaze.half_height_rad > 0
                if verb == Verb.FORWARD and not sees_far and navigator.may_look_up():
                    return Verb.LOOK_UP
                return verb
        if navigator.squeeze():
            return self.act(observation)
        self.note = "no way to the goal on this map: forgetting it, to look again"
        navigator.forget()
        if navigator.is_boxed_in:
            navigator.escape.begin()
        return navigator.escape.act() or Verb.TURN_LEFT

    def _set_goals(self, xy: tuple[float, float]) -> None:
        if self._stage is None or (
            self._stage != self._goal_xy and math.dist(self._stage, xy) < _FURTHEST_M / 2
        ):
            share = _FURTHEST_M / max(math.dist(xy, self._goal_xy), _FURTHEST_M)
            x, y = np.add(xy, share * np.subtract(self._goal_xy, xy)).tolist()
            self._stage = self._goal_xy if share == 1 else (x, y)
            point, radius_m = np.array([[*self._stage, 0.0]]), self._task.rules.radius_m
            self._goals = [
                Goal(point, max(radius_m - inside_m, radius_m / 2), buried_m)
                for inside_m, buried_m in _TOLERANCES_M
            ]
            self._navigator.cover(self._goals[0])
