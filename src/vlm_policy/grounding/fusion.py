"""Detections from many views become instances, each with the evidence for and against it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from episode_core.arrays import Floats
from episode_core.depth import depth_margin_m, voxel_keys
from episode_core.messages import DepthImage
from vlm_policy.grounding.grounder import Detection
from vlm_policy.grounding.lifting import lift

_MISS = -4.0  # the score of a view that showed the place and no such thing
_CORE_SHARE = 0.35  # of the votes of an instance's best voxel
_SAME_THING = 0.4  # share of a detection that lies on an instance, or the other way round
_TOUCH_M = 0.2
_OCCLUDED_M = 0.25
_FAIR_VIEW = 0.6  # a view that shows less of an instance says nothing against it
_CLEAR_RANGE_M = 3.0  # further views count for less
_EDGE_SHARE = 0.01
_COMPARED_POINTS = 150


@dataclass(frozen=True, eq=False)
class View:
    """What one picture said of one instance."""

    number: int  # of the picture, counted from 0
    score: float
    weight: float
    box_px: Floats | None  # None for a miss


@dataclass(eq=False)
class Instance:
    label: str
    views: list[View] = field(default_factory=list)
    points: Floats = field(default_factory=lambda: np.empty((0, 3)))  # those that views agree on
    _voxels: Floats = field(default_factory=lambda: np.empty((0, 4)))  # x, y, z, votes

    @property
    def hits(self) -> list[View]:
        return [view for view in self.views if view.box_px is not None]

    @property
    def center(self) -> Floats:
        center: Floats = (self.points.min(axis=0) + self.points.max(axis=0)) / 2
        return center

    @property
    def belief(self) -> float:
        """Log-odds, roughly: between its two best views and the mean of all, misses included.

        Errors repeat from view to view, so scores are averaged and never summed.
        """
        scores = [view.score for view in self.views]
        mean = fmean(scores, [view.weight for view in self.views])
        return (fmean(sorted(scores)[-2:]) + mean) / 2

    def absorb(self, points: Floats, view: View) -> None:
        self.views.append(view)
        votes = view.weight / (1 + np.exp(-view.score))
        points = points[np.unique(voxel_keys(points / 2), return_index=True)[1]]  # 10 cm voxels
        both = np.vstack([self._voxels, np.column_stack([points, np.full(len(points), votes)])])
        _, first, slot = np.unique(
            voxel_keys(both[:, :3] / 2), return_index=True, return_inverse=True
        )
        self._voxels = np.column_stack([both[first, :3], np.bincount(slot, both[:, 3])])
        self.points = self._voxels[self._voxels[:, 3] >= _CORE_SHARE * self._voxels[:, 3].max(), :3]


class Instances:
    """Labels are fused each on its own: one thing may be an instance of two."""

    def __init__(self, cut_weight: float = 1.0) -> None:
        """`cut_weight` is that of a box which the picture's side cuts off."""
        self._cut_weight = cut_weight
        self.all: list[Instance] = []
        self.pictures = 0

    def add(self, image: DepthImage, detections: Sequence[Detection]) -> None:
        """Take one picture that was searched for every label, even if nothing was found."""
        matched: list[Instance] = []
        for detection in sorted(detections, key=lambda detection: -detection.score):
            points = lift(image, detection.box_px)
            if not len(points):
                continue
            instance = self._match(detection.label, points)
            if instance not in matched:
                score = max(detection.score, _MISS)
                is_cut = _is_cut(image, detection.box_px)
                weight = _weight(image, points) * (self._cut_weight if is_cut else 1.0)
                view = View(self.pictures, score, weight, detection.box_px)
                instance.absorb(points, view)
                matched.append(instance)
        for instance in self.all:
            if instance not in matched:
                shown = np.mean(depth_margin_m(image, instance.points) > -_OCCLUDED_M)
                if shown >= _FAIR_VIEW:
                    weight = float(shown) * _weight(image, instance.points)
                    instance.views.append(View(self.pictures, _MISS, weight, None))
        self.pictures += 1

    def _match(self, label: str, points: Floats) -> Instance:
        """The instance that `points` lie on; a new one if there is none."""
        same = [instance for instance in self.all if instance.label == label]
        shares = [overlap(instance.points, points) for instance in same]
        if shares and max(shares) >= _SAME_THING:
            return same[int(np.argmax(shares))]
        self.all.append(Instance(label))
        return self.all[-1]


def overlap(a: Floats, b: Floats) -> float:
    """From 0 to 1: the geometric mean of the shares of two point sets that touch the other."""
    if (np.maximum(a.min(axis=0) - b.max(axis=0), b.min(axis=0) - a.max(axis=0)) > _TOUCH_M).any():
        return 0.0
    a, b = (points[:: 1 + len(points) // _COMPARED_POINTS] for points in (a, b))
    touch = ((a[:, None] - b) ** 2).sum(axis=2) <= _TOUCH_M**2
    return float(np.sqrt(touch.any(axis=0).mean() * touch.any(axis=1).mean()))


def _is_cut(image: DepthImage, box_px: Floats) -> bool:
    width = image.depth.shape[1]
    return bool(min(box_px[0], width - box_px[2]) < _EDGE_SHARE * width)


def _weight(image: DepthImage, points: Floats) -> float:
    range_m = float(np.linalg.norm(points.mean(axis=0) - image.map_from_camera[:3, 3]))
    return (_CLEAR_RANGE_M / max(range_m, _CLEAR_RANGE_M)) ** 2
