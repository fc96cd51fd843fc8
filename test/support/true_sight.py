"""A seeker whose detector is told where the objects are, to test all that comes after it."""

import numpy as np

from episode_core.geometry import transform
from vlm_policy.grounding.grounder import Detection, Look
from vlm_policy.grounding.vocabulary import ROOMS, THINGS


class TrueSight:
    """Stands in for `Grounder`. It boxes the pixels whose depth falls inside an object."""

    name = "true sight"

    def __init__(self, objects, score=3.0, range_m=5.0):
        self.objects, self.score, self.range_m = objects, score, range_m
        self.image = None
        self.looks = 0

    def resemblance(self, label):
        return np.array([float(thing == label) for thing in THINGS])

    def rooms(self, rgb):
        return np.zeros(len(ROOMS))

    def look(self, rgb, labels):
        self.looks += 1
        image = self.image
        v, u = np.mgrid[: rgb.shape[0] : 2, : rgb.shape[1] : 2]
        depth = image.depth[v, u]
        rays = np.stack([u + 0.5, v + 0.5, np.ones_like(u)], axis=-1) @ np.linalg.inv(image.K).T
        points = transform(image.map_from_camera, rays * depth[..., None])
        found = []
        for thing in self.objects:
            if thing.label in labels or thing.label in THINGS:
                low, high = thing.corners.min(axis=0) - 0.03, thing.corners.max(axis=0) + 0.03
                low[2] = max(low[2], 0.12)
                on = ((points > low) & (points < high)).all(axis=-1) & (depth < self.range_m)
                if on.mean() > 0.002:
                    box = np.array([u[on].min(), v[on].min(), u[on].max() + 2, v[on].max() + 2.0])
                    found.append(Detection(thing.label, box, self.score))
        return Look(
            [d for d in found if d.label in labels], [d for d in found if d.label in THINGS]
        )


def with_sight(policy_class, config, sight):
    class Sighted(policy_class):
        def _load_grounder(self):
            return sight

        def act(self, observation):
            sight.image = observation
            return super().act(observation)

    return Sighted(config)
