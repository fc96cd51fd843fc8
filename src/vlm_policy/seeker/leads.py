"""Which instance of the target to go to: to see it better, or to stop beside it."""

from collections import Counter

import numpy as np

from episode_core.geometry import Pose
from episode_core.messages import Task
from vlm_policy.grounding.fusion import Instance, Instances

# The belief that confirms an instance: at first, after one pass, and as a last resort.
_SURE, _LIKELY, _POSSIBLE = 0.4, -0.6, -1.7
_HOPE = 1.5  # how far under the bar a lead at hand is worth a look
_PLAIN = 1.9  # of two instances above this, the nearer is the better
_LOYALTY = 0.7  # to the instance that it is walking to
_BELIEF_PER_M = 0.08
_SPARE_STEPS, _STEPS_PER_STRIDE = 35, 2.6  # a walk has detours and turns


class Leads:
    """An instance is confirmed by a close look, two views or more, and a belief above the bar.

    The bar falls as the search turns up nothing better.
    """

    def __init__(self, task: Task) -> None:
        self.instances = Instances()
        self.current: Instance | None = None
        self.inspections: Counter[Instance] = Counter()
        self.unreachable: list[Instance] = []
        self._task, self._bar, self._lowest = task, _SURE, _LIKELY

    def note_pass_ended(self, is_last: bool) -> None:
        self._bar = min(self._bar, _POSSIBLE if is_last else _LIKELY)
        self.unreachable, self._lowest = [], _POSSIBLE

    def note_step(self, step: int, pose: Pose) -> None:
        max_steps = self._task.rules.max_steps
        best = max(self._reachable(), key=lambda instance: instance.belief, default=None)
        if best is not None and best.belief >= self._lowest:
            strides = _distance_m(best, pose) / self._task.step_m
            if max_steps - step <= _SPARE_STEPS + _STEPS_PER_STRIDE * strides:
                self._bar = min(self._bar, max(best.belief - _LOYALTY, self._lowest))

    def is_confirmed(self, instance: Instance) -> bool:
        is_well_seen = self.inspections[instance] > 0 and len(instance.hits) >= 2
        return is_well_seen and instance.belief >= self._bar

    def choose(self, pose: Pose) -> Instance | None:
        leads = [
            one for one in self._reachable() if self.is_confirmed(one) or self._is_hope(one, pose)
        ]
        self.current = max(leads, key=lambda lead: self._appeal(lead, pose), default=None)
        return self.current

    def _reachable(self) -> list[Instance]:
        return [instance for instance in self.instances.all if instance not in self.unreachable]

    def _is_hope(self, instance: Instance, pose: Pose) -> bool:
        # What was only seen from afar tends to score better close up.
        doubt = 1 - max(view.weight for view in instance.hits)
        hope = instance.belief + doubt + _LOYALTY * (instance is self.current)
        if not self.inspections[instance]:
            return hope - _BELIEF_PER_M * _distance_m(instance, pose) >= self._bar - _HOPE
        return self.inspections[instance] == 1 and instance.belief >= max(self._bar - 1, _POSSIBLE)

    def _appeal(self, instance: Instance, pose: Pose) -> float:
        loyalty = _LOYALTY * (instance is self.current)
        return min(instance.belief, _PLAIN) + loyalty - _BELIEF_PER_M * _distance_m(instance, pose)


def _distance_m(instance: Instance, pose: Pose) -> float:
    return float(np.linalg.norm(instance.points[:, :2] - pose.xy, axis=1).min())
