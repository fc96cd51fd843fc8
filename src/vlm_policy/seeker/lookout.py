"""When to run the models, and where what they see goes: to leads, promise and coverage."""

import math
from dataclasses import replace

import numpy as np

from episode_core.geometry import Pose, wrap_angle
from episode_core.messages import Observation
from vlm_policy.grounding.grounder import Grounder
from vlm_policy.grounding.lifting import lift
from vlm_policy.policy import Sighting
from vlm_policy.seeker.coverage import Coverage
from vlm_policy.seeker.gaze import Gaze
from vlm_policy.seeker.leads import Leads
from vlm_policy.seeker.promise import Promise, Weights

_NEW_VIEW_M2 = 1.5
_FURTHEST_M = 15.0  # what is further is taken to be out of a window
_APART_M, _APART_RAD = 0.7, math.radians(50)  # two views nearer than both are the same view
_MIDDLE, _INTO_ROOM = (0.3, 0.3, 0.7, 0.7), 0.7  # a picture shows the room this far to its middle
_SHOWN_BELIEF = -2.0
WELL_KNOWN = 3  # views


class Lookout:
    def __init__(
        self, label: str, grounder: Grounder, gaze: Gaze, coverage: Coverage, leads: Leads
    ) -> None:
        self.has_looked = False  # at the present frame
        self._label, self._grounder, self._gaze = label, grounder, gaze
        self._coverage, self._leads = coverage, leads
        self._promise = Promise(grounder.resemblance(label))
        self._looked_from: Pose | None = None

    def update(self, observation: Observation) -> None:
        self._observation, self.has_looked = observation, False

    @property
    def weights(self) -> Weights:
        """After one pass, the target may well be in the wrong kind of room."""
        weights = self._promise.weights(self._coverage.grid)
        return Weights(*np.maximum(weights, 1)) if self._leads.has_searched_once else weights

    def view_adds_something(self, is_turning: bool) -> bool:
        pose, last, lead = self._observation.pose, self._looked_from, self._leads.current
        if last is None:
            return True
        has_moved = pose.distance_to(last.xy) >= _APART_M
        if not has_moved and abs(wrap_angle(pose.yaw_rad - last.yaw_rad)) < _APART_RAD:
            return False
        if lead is None:
            return not is_turning and self._coverage.new_in_view_m2() >= _NEW_VIEW_M2
        off_rad = wrap_angle(
            pose.yaw_rad + pose.bearing_to(tuple(lead.center[:2])) - self._gaze.yaw_rad
        )
        is_ahead = abs(off_rad) < 0.7 * self._gaze.half_width_rad
        if has_moved and is_ahead and len(lead.views) < WELL_KNOWN:
            return True
        is_open = not self._leads.is_confirmed(lead)
        return is_open and self._coverage.new_in_view_m2() >= 2 * _NEW_VIEW_M2

    def look(self) -> None:
        observation, eye = self._observation, self._gaze.eye[:2]
        look = self._grounder.look(observation.rgb, [self._label])
        indoors = np.where(observation.depth <= _FURTHEST_M, observation.depth, np.float32(np.nan))
        observation = replace(observation, depth=indoors)
        self._leads.instances.add(observation, look.detections)
        for hint in look.hints:
            if len(points := lift(observation, hint.box_px)):
                self._promise.add(hint.label, points[:, :2].mean(axis=0), eye)
        middle = lift(observation, np.multiply(_MIDDLE, indoors.shape[::-1] * 2))
        if len(middle) and self._coverage.new_in_view_m2() >= _NEW_VIEW_M2:
            xy = eye + _INTO_ROOM * (middle[:, :2].mean(axis=0) - eye)
            self._promise.add_view(self._grounder.rooms(observation.rgb), xy)
        grid, weights = self._coverage.grid, self.weights.here
        self._leads.note_rooms(lambda xy: weights[cell] if (cell := grid.cell_at(*xy)) else 1.0)
        self._coverage.credit_view()
        self._looked_from, self.has_looked = observation.pose, True

    def sightings(self) -> tuple[Sighting, ...]:
        leads, found = self._leads, []
        for instance in leads.instances.all:
            if leads.belief(instance) >= _SHOWN_BELIEF:
                view, (x, y, z) = instance.hits[-1], instance.center.tolist()
                in_frame = self.has_looked and view.number == leads.instances.pictures - 1
                box_px = tuple(np.asarray(view.box_px).tolist()) if in_frame else None
                chance, confirmed = leads.chance(instance), leads.is_confirmed(instance)
                found.append(Sighting(self._label, chance, (x, y, z), confirmed, box_px))
        return tuple(found)
