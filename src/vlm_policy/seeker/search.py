"""One episode's search for a named thing: look, follow a lead, or explore."""

import math
from dataclasses import replace

import numpy as np

from episode_core.arrays import Floats
from episode_core.geometry import Pose
from episode_core.messages import Observation, Task, Verb
from vlm_policy.grounding.fusion import Instance
from vlm_policy.grounding.grounder import Grounder
from vlm_policy.seeker.coverage import Coverage
from vlm_policy.seeker.explorer import Explorer
from vlm_policy.seeker.gaze import Gaze
from vlm_policy.seeker.itinerary import Ranking
from vlm_policy.seeker.leads import Leads
from vlm_policy.seeker.lookout import WELL_KNOWN, Lookout
from vlm_policy.seeker.navigator import Navigator
from vlm_policy.seeker.terrain import Goal

_SMALL_SHARES = (0.15, 1.0)  # a second, closer pass finds what is small
_INSPECT_M = (1.7, 1.2)  # of the first close look, and of a second where that leaves doubt
_OUT_OF_REACH_M = 2.7
# The share of an instance's points to go by, the most central first, and the share of the success
# radius to stop within. Each is tried where the one before it is out of reach.
_BESIDE = ((0.6, 0.7), (1.0, 0.7), (1.0, 0.95))
_PLAIN_SHARE, _PLAIN_REACH = 0.3, 0.9  # of its points, and of the radius: it need go no further
_DETOUR_M = 2.0
_MOST_ESCAPES = 3
_SETBACKS_PER_WAY = 3
_MOST_THOUGHTS = 12  # changes of mind over one frame


class Search:
    def __init__(
        self,
        task: Task,
        label: str,
        grounder: Grounder,
        navigator: Navigator,
        gaze: Gaze,
        ranking: Ranking,
    ) -> None:
        self.note = ""
        self._task, self._label = task, label
        self._navigator, self._gaze = navigator, gaze
        self._coverage = Coverage(gaze, _SMALL_SHARES[0])
        self.explorer = Explorer(task, navigator, self._coverage, gaze, ranking)
        self._leads = Leads(task)
        self.lookout = Lookout(label, grounder, gaze, self._coverage, self._leads)
        self._looks_next = self._has_news = self._is_exhausted = False
        self._goals: dict[tuple[Instance, float, float], Goal] = {}
        self._steps_here = self._escapes = 0
        self._nearer: dict[Instance, tuple[Goal, int]] = {}
        self._yaw_rad: float | None = None  # of the view that it is turning to

    def act(self, observation: Observation) -> Verb:
        self._observation = observation
        self.lookout.update(observation)
        self._coverage.update(self._navigator.seen)
        self._leads.note_step(observation.step, observation.pose)
        step = observation.last_step
        has_moved = step is not None and step.verb == Verb.FORWARD and step.moved > step.asked / 2
        self._steps_here = 0 if has_moved else self._steps_here + 1
        is_turning = self._yaw_rad is not None
        if self._looks_next or (
            not self._is_exhausted and self.lookout.view_adds_something(is_turning)
        ):
            self._look()
        for _ in range(_MOST_THOUGHTS):
            lead = self._leads.choose(observation.pose)
            if lead not in self._nearer:
                self._nearer = {}
            if verb := self._follow(lead) if lead else self._explore():
                return verb
        return Verb.TURN_LEFT

    def _look(self) -> None:
        if not self.lookout.has_looked:
            self.lookout.look()
            self._has_news, self._looks_next = True, False
            self._goals.clear()

    def _follow(self, lead: Instance) -> Verb | None:
        is_far = self._leads.is_far(lead, self._observation.pose)
        if is_far and self._wants_to_look_around(at_leisure=len(self._navigator.seen.trail) == 1):
            return self._look_around()
        self._yaw_rad = None
        what = f"{self._label} ({self._leads.chance(lead):.0%})"
        if self._leads.is_confirmed(lead):
            self.note = f"walking up to the {what}"
            if self._is_plainly_beside(lead):
                return self._face(lead)
            if lead in self._nearer:
                return self._step_nearer(*self._nearer[lead]) or self._face(lead)
            ways = [(share, part * self._task.rules.radius_m) for share, part in _BESIDE]
        else:
            self.note = f"taking a closer look at a possible {what}"
            ways = [(1.0, _INSPECT_M[self._leads.inspections[lead]]), (1.0, _OUT_OF_REACH_M)]
        # What keeps refusing it near the thing is not on its map, so it asks for less.
        setbacks = self._navigator.setbacks_near(tuple(lead.center[:2]), _OUT_OF_REACH_M)
        for share, radius_m in ways[min(setbacks // _SETBACKS_PER_WAY, len(ways) - 1) :]:
            goal = Goal(_central(lead.points, share), radius_m)
            goal = self._goals.setdefault((lead, share, radius_m), goal)
            if self._navigator.cover(goal):
                self._coverage.update(self._navigator.seen)
            if self._navigator.arrived(goal):
                if self._leads.is_confirmed(lead):
                    nearer = _a_step_nearer(goal, self._observation.pose)
                    self._nearer = {lead: (nearer, self._navigator.setbacks)}
                    return None
                return self._face(lead)
            if verb := self._walk(goal):
                return verb
        self._leads.unreachable.append(lead)
        return None

    def _is_plainly_beside(self, lead: Instance) -> bool:
        """Too much of it is within reach for all of that to be a neighbour's."""
        radius_m = _PLAIN_REACH * self._task.rules.radius_m
        near = np.linalg.norm(lead.points[:, :2] - self._observation.pose.xy, axis=1) <= radius_m
        return bool(near.mean() >= _PLAIN_SHARE) and self._navigator.arrived(
            Goal(lead.points[near], radius_m)
        )

    def _step_nearer(self, goal: Goal, setbacks_before: int) -> Verb | None:
        """The near edge of an instance may be a neighbour's. It goes on while that is easy."""
        navigator = self._navigator
        if navigator.setbacks > setbacks_before or navigator.arrived(goal):
            return None
        return self._walk(goal) if navigator.cost_m(goal) <= _DETOUR_M else None

    def _face(self, lead: Instance) -> Verb | None:
        """Facing it also shows a wall in between, if the map lacked one."""
        gaze = self._gaze
        offset = lead.center - gaze.eye
        rise_rad = math.atan2(offset[2], math.hypot(*offset[:2])) - gaze.level_pitch_rad
        if verb := gaze.aim(self._yaw_to(lead), down=rise_rad < -gaze.half_height_rad / 2):
            return verb
        if self._leads.is_confirmed(lead):
            if len(lead.hits) < WELL_KNOWN and not self.lookout.has_looked:
                self._look()  # from here, what it took for the thing may prove to stand before it
                return None
            self.note = (
                f"beside the {self._label} ({self._leads.chance(lead):.0%}, {len(lead.hits)} views)"
            )
            return Verb.STOP
        if self._leads.inspections[lead] and self.lookout.has_looked:
            self._leads.note_inspected(lead)
            self._looks_next = True  # it can get no nearer, so another angle must do
            return Verb.TURN_LEFT
        self._look()
        self._leads.note_inspected(lead)
        return None

    def _explore(self) -> Verb | None:
        explorer = self.explorer
        if self._is_exhausted:
            self.note = f"no {self._label} found: turning on the spot until the episode ends"
            return Verb.TURN_LEFT
        arrived = explorer.goal is None or self._navigator.arrived(explorer.goal)
        if self._wants_to_look_around(at_leisure=arrived):
            return self._look_around()
        if arrived or explorer.is_thwarted:
            explorer.leave()
        if explorer.goal is None or self._has_news:
            explorer.choose(self._observation.pose, self.lookout.weights)
            self._has_news = False
        if explorer.goal is None and self._navigator.is_boxed_in and self._escapes < _MOST_ESCAPES:
            self._escapes += 1
            self._navigator.forget()
            self._navigator.escape.begin()
            self._leads.unreachable = []
            explorer.start_over()
            return self._navigator.escape.act()
        if explorer.goal is None:
            self._end_pass()
            return None
        if self._navigator.arrived(explorer.goal):
            return None
        self.note = f"walking to the best of {len(explorer.frontiers)} frontiers"
        if not (verb := self._walk(explorer.goal)):
            explorer.leave()
        return verb

    def _wants_to_look_around(self, at_leisure: bool) -> bool:
        # The judge takes a long stay for a stall.
        if self._yaw_rad is None and self._steps_here < self._task.rules.stall_steps / 2:
            self._yaw_rad = self.explorer.best_yaw(at_leisure, self.lookout.weights.here)
        yaw_rad = self._yaw_rad
        if yaw_rad is not None and self.lookout.has_looked and not self._gaze.aim(yaw_rad, False):
            self._yaw_rad = None  # it has just had that view
        return self._yaw_rad is not None

    def _look_around(self) -> Verb | None:
        assert self._yaw_rad is not None
        self.note = f"looking around for the {self._label}"
        if not (verb := self._gaze.aim(self._yaw_rad, down=False)):
            self._yaw_rad = None
            self._look()
        return verb

    def _end_pass(self) -> None:
        self._is_exhausted = self._coverage.small_share == _SMALL_SHARES[-1]
        self._leads.note_pass_ended(self._is_exhausted)
        self._coverage.small_share = _SMALL_SHARES[-1]
        self._navigator.squeeze()
        self.explorer.start_over()

    def _walk(self, goal: Goal) -> Verb | None:
        verb = self._navigator.toward(goal)
        if verb == Verb.FORWARD and self._navigator.may_look_up():
            return Verb.LOOK_UP
        return verb

    def _yaw_to(self, instance: Instance) -> float:
        x, y = instance.center[:2] - self._observation.pose.xy
        return math.atan2(y, x)


def _a_step_nearer(goal: Goal, pose: Pose) -> Goal:
    away_m = float(np.linalg.norm(goal.points[:, :2] - pose.xy, axis=1).min())
    return replace(goal, radius_m=max(away_m - 0.2, 0.45))


def _central(points: Floats, share: float) -> Floats:
    """Stray points of what stands next to a thing lie on its rim, and at its foot."""
    points = points[points[:, 2] >= np.quantile(points[:, 2], 1 - share)]
    distances_m = np.linalg.norm(points[:, :2] - np.median(points[:, :2], axis=0), axis=1)
    return points[distances_m <= np.quantile(distances_m, share)]
