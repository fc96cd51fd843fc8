"""Which instance of the target to go to: to see it better, or to stop beside it."""

import math
from collections import Counter
from collections.abc import Callable

import numpy as np

from episode_core.arrays import Floats
from episode_core.geometry import Pose
from episode_core.messages import Task
from vlm_policy.grounding.fusion import Instance, Instances

# The belief that confirms an instance: at first, after one pass, and as a last resort.
_SURE, _LIKELY, _POSSIBLE = 0.3, -0.6, -1.4
_PER_LOOKALIKE = 0.2
_HOPE = 1.5  # how far under the bar a lead at hand is worth a look
_CUT_WEIGHT = 0.5  # half a thing is easily taken for another
_SETTING_SHARE = 0.25  # of the log of how well its room suits the target
_PLAIN = 1.9  # of two instances above this, the nearer is the better
_LOYALTY = 0.7  # to the instance that it is walking to
_BELIEF_PER_M = 0.08
_FAR_M = 4.0
_SPARE_STEPS, _STEPS_PER_STRIDE = 35, 2.6  # a walk has detours and turns


class Leads:
    """An instance is confirmed by a close look, two views or more, and a belief above the bar.

    The bar falls as the search turns up nothing better.
    """

    def __init__(self, task: Task) -> None:
        self.instances = Instances(_CUT_WEIGHT)
        self.current: Instance | None = None
        self.inspections: Counter[Instance] = Counter()
        self.unreachable: list[Instance] = []
        self._settings: dict[Instance, float] = {}
        self._task, self._bar, self.has_searched_once = task, _SURE, False

    def belief(self, instance: Instance) -> float:
        return instance.belief + self._settings.get(instance, 0.0)

    def chance(self, instance: Instance) -> float:
        return 1 / (1 + math.exp(-self.belief(instance)))

    def note_rooms(self, weight_at: Callable[[Floats], float]) -> None:
        """The wrong kind of room casts doubt. The right one proves nothing: it holds lookalikes."""
        self._settings = {
            instance: _SETTING_SHARE * min(math.log(weight_at(instance.center[:2])), 0.0)
            for instance in self.instances.all
        }

    def note_pass_ended(self, is_last: bool) -> None:
        self._bar = min(self._bar, _POSSIBLE if is_last else _LIKELY)
        self.unreachable, self.has_searched_once = [], True

    def note_inspected(self, instance: Instance) -> None:
        self.inspections[instance] += 1
        # Where several things look as much like it, a better one is not to be waited for.
        alike = sum(self.belief(i) >= _LIKELY for i, count in self.inspections.items() if count)
        self._bar = min(self._bar, max(_SURE - _PER_LOOKALIKE * (alike - 1), _LIKELY))

    def note_step(self, step: int, pose: Pose) -> None:
        steps_left = self._task.rules.max_steps - step
        best = max(self._reachable(), key=self.belief, default=None)
        if best is None:
            return
        away_m = _distance_m(best, pose)
        # While rooms are left, a long walk back to a doubtful thing is the worse bet.
        lowest = _POSSIBLE if self.has_searched_once else _LIKELY + _BELIEF_PER_M * away_m
        is_late = steps_left <= _SPARE_STEPS + _STEPS_PER_STRIDE * away_m / self._task.step_m
        if is_late and self.belief(best) >= lowest:
            self._bar = min(self._bar, max(self.belief(best) - _LOYALTY, min(lowest, _LIKELY)))

    def is_confirmed(self, instance: Instance) -> bool:
        is_well_seen = self.inspections[instance] > 0 and len(instance.hits) >= 2
        return is_well_seen and self.belief(instance) >= self._bar

    def choose(self, pose: Pose) -> Instance | None:
        leads = [
            one for one in self._reachable() if self.is_confirmed(one) or self._is_hope(one, pose)
        ]
        best = max(leads, key=lambda lead: self._appeal(lead, pose), default=None)
        if best and not self.inspections[best]:
            fresh = (lead for lead in leads if not self.inspections[lead])
            best = max(fresh, key=lambda lead: self._chance_per_m(lead, pose))
        self.current = best
        return best

    def is_far(self, instance: Instance, pose: Pose) -> bool:
        """Whether a nearer one may yet show before it gets there."""
        return not self.inspections[instance] and _distance_m(instance, pose) > _FAR_M

    def _reachable(self) -> list[Instance]:
        return [instance for instance in self.instances.all if instance not in self.unreachable]

    def _is_hope(self, instance: Instance, pose: Pose) -> bool:
        # What was only seen from afar tends to score better close up.
        doubt = 1 - max(view.weight for view in instance.hits)
        hope = self.belief(instance) + doubt + _LOYALTY * (instance is self.current)
        if not self.inspections[instance]:
            return hope - _BELIEF_PER_M * _distance_m(instance, pose) >= self._bar - _HOPE
        return self.inspections[instance] == 1 and self.belief(instance) >= max(
            self._bar - 1, _POSSIBLE
        )

    def _chance_per_m(self, instance: Instance, pose: Pose) -> float:
        loyalty = 1 + _LOYALTY / 2 * (instance is self.current)
        return loyalty * self.chance(instance) / (_distance_m(instance, pose) + _FAR_M)

    def _appeal(self, instance: Instance, pose: Pose) -> float:
        loyalty = _LOYALTY / 2 * (instance is self.current)
        return (
            min(self.belief(instance), _PLAIN)
            + loyalty
            - _BELIEF_PER_M * _distance_m(instance, pose)
        )


def _distance_m(instance: Instance, pose: Pose) -> float:
    return float(np.linalg.norm(instance.points[:, :2] - pose.xy, axis=1).min())
