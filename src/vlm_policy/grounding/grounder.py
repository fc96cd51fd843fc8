"""Which boxes of a picture show a label, and how surely."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import softmax

from episode_core.arrays import Bytes, Floats
from episode_core.config import SeekerOptions
from vlm_policy.grounding.detector import Detector
from vlm_policy.grounding.encoders import Encoder
from vlm_policy.grounding.verifier import RELATED, SYNONYM, Verifier
from vlm_policy.grounding.vocabulary import NO_ROOM, ROOMS, THINGS

_SAME, _CLOSEST_SAME = 0.9, 0.8  # the detector's cosines of two labels that name one thing
_AKIN, _KIND_HANDICAP = 0.55, 1.5
_DETECTOR_SHARPNESS, _VERIFIER_SHARPNESS = 15.0, 60.0  # per unit of cosine
_WORTH_CHECKING = -4.3  # the detector's logit plus half its lead
_SAME_BOX_IOU = 0.4
_HINT_LOGIT = -1.4
_MOST_HINTS = 6


@dataclass(frozen=True, eq=False)
class Detection:
    label: str
    box_px: Floats  # x0, y0, x1, y1
    score: float  # roughly the log-odds that the box shows the label


@dataclass(frozen=True)
class Look:
    detections: list[Detection]  # of the labels asked for
    hints: list[Detection]  # everyday things in the same picture, unchecked


class Grounder:
    """A detector reports what is absent too. So a label is also scored by its lead over everyday
    things on the same box, first by the detector and then by a second model on the crop.
    """

    def __init__(self, options: SeekerOptions) -> None:
        self._detector = Detector(options.detector, options.detector_threads, rough=True)
        self._verifier: Verifier | None = None
        self.name = options.detector
        if options.verifier.lower() != "none":
            self._verifier = Verifier(options.verifier, options.detector_threads, rough=True)
            self.name += f" + {options.verifier}"

    def resemblance(self, label: str) -> Floats:
        """How much `label` reads like each of `THINGS`, in shares. The verifier reads better."""
        if self._verifier:
            return np.asarray(softmax(_VERIFIER_SHARPNESS * _likeness(self._verifier, label)))
        return np.asarray(softmax(_DETECTOR_SHARPNESS * _likeness(self._detector, label)))

    def look(self, rgb: Bytes, labels: Sequence[str], boxes_per_label: int = 2) -> Look:
        """Costs one pass of the detector, and one of the verifier for each box worth checking."""
        boxes = self._detector.boxes(rgb)
        things = boxes.logits(self._detector.texts(THINGS))
        crops: dict[int, Floats] = {}
        detections = []
        for label in labels:
            handicaps, stand_ins = self._kin(label)
            logits = boxes.logits(self._detector.texts([label]))[:, 0]
            logits = np.maximum(logits, (things - stand_ins).max(axis=1))
            leads = np.minimum(logits - (things - handicaps).max(axis=1), 1.0)
            ranks = logits + leads / 2
            for box in _best(boxes.corners_px, ranks, _WORTH_CHECKING, boxes_per_label):
                opinion = float(logits[box] + leads[box])
                if self._verifier:
                    if box not in crops:
                        crops[box] = self._verifier.vector(rgb, boxes.corners_px[box])
                    opinion = _opinion(self._verifier, crops[box], label, handicaps)
                score = _score(float(logits[box]), float(leads[box]), opinion)
                detections.append(Detection(label, boxes.corners_px[box], score))
        hints = [
            Detection(THINGS[things[box].argmax()], boxes.corners_px[box], float(things[box].max()))
            for box in _best(boxes.corners_px, things.max(axis=1), _HINT_LOGIT, _MOST_HINTS)
        ]
        return Look(detections, hints)

    def rooms(self, rgb: Bytes) -> Floats:
        """The chance that a whole picture shows each of `ROOMS`. Costs a pass of the verifier."""
        if not self._verifier:
            return np.zeros(len(ROOMS))
        picture = self._verifier.vector(rgb, np.array([0, 0, *rgb.shape[1::-1]]))
        logits = (self._verifier.texts([*ROOMS, *NO_ROOM]) * picture).sum(axis=1)
        chances: Floats = softmax(logits)[: len(ROOMS)]
        return chances

    def _kin(self, label: str) -> tuple[Floats, Floats]:
        """Logits taken from each of `THINGS`: as a rival of `label`, and where it stands in for it.

        A couch is a sofa and a red chair a chair, so those do not compete. An office chair is a
        chair too, but a plain one is the better answer. The detector knows everyday words best, so
        it may find a barbell as a dumbbell.
        """
        likeness, name = _likeness(self._detector, label), f" {label.lower()}"
        least = max(likeness.max(), _CLOSEST_SAME)
        same = likeness >= (least if name[1:] in THINGS else min(_SAME, least))
        wider = np.array([name.endswith(f" {thing}") for thing in THINGS])
        narrower = np.array([thing.endswith(name[1:]) for thing in THINGS])
        akin = likeness >= max(likeness.max(), _AKIN)  # perhaps another word for it
        stand_ins = np.full(len(THINGS), np.inf)
        if self._verifier and name[1:] not in THINGS:
            likeness = _likeness(self._verifier, label)
            if likeness[nearest := likeness.argmax()] >= RELATED and not wider[nearest]:
                same[nearest] |= likeness[nearest] >= SYNONYM
                akin[nearest], stand_ins[nearest] = True, 0 if same[nearest] else _KIND_HANDICAP
        return np.where(same | wider, np.inf, _KIND_HANDICAP * (narrower | akin)), stand_ins


def _likeness(encoder: Encoder, label: str) -> Floats:
    """The cosine between `label` and each of `THINGS`."""
    cosines: Floats = (encoder.texts(THINGS) * encoder.texts([label])).sum(axis=1)
    return cosines


def _score(logit: float, lead: float, opinion: float) -> float:
    """Near a logistic fit of right boxes against wrong ones: the crop tells most."""
    return 0.9 + 0.35 * logit + 0.45 * lead + 0.65 * float(np.clip(opinion, -8, 4))


def _opinion(verifier: Verifier, crop: Floats, label: str, handicaps: Floats) -> float:
    """The log-odds of `label` against all of its rivals together."""
    others = (verifier.texts(THINGS) * crop).sum(axis=1) - handicaps
    return float((verifier.texts([label])[0] * crop).sum() - np.logaddexp.reduce(others))


def _best(corners_px: Floats, scores: Floats, least: float, count: int) -> list[int]:
    """The highest boxes that do not overlap a higher one."""
    rects = np.hstack([corners_px[:, :2], corners_px[:, 2:] - corners_px[:, :2]])
    above = np.maximum(scores - least, 0)
    kept = cv2.dnn.NMSBoxes(rects.tolist(), above.tolist(), 0.0, _SAME_BOX_IOU)
    return [int(box) for box in np.ravel(kept)[:count]]
