"""The labels among everything else that a thing could be, as the two models see it."""

from collections.abc import Sequence

import numpy as np

from episode_core.arrays import Bytes, Floats
from episode_core.config import SeekerOptions
from episode_core.errors import BadInput
from vlm_policy.grounding.detector import Detector
from vlm_policy.grounding.verifier import RELATED, SYNONYM, Verifier
from vlm_policy.grounding.vocabulary import THINGS


class Namer:
    """Logits have a column for each label, then one for each everyday thing that is not a label."""

    def __init__(self, options: SeekerOptions, labels: Sequence[str]) -> None:
        if options.verifier.lower() == "none":
            raise BadInput("objects are named by the verifier: leave out --verifier none")
        self.labels = labels
        self.source = f"detector: {options.detector} + {options.verifier} (model-labelled)"
        self._detector = Detector(options.detector, options.detector_threads)
        self._verifier = Verifier(options.verifier, options.detector_threads)
        asked = [label.lower() for label in labels]
        names = [*asked, *(thing for thing in THINGS if thing not in asked)]
        self._box_texts, self._crop_texts = self._detector.texts(names), self._verifier.texts(names)

        cosines = np.einsum("ad,bd->ab", self._crop_texts, self._crop_texts)
        ends = np.array([[a.endswith(b) for b in names] for a in names])
        last_word = np.array([[a.endswith(f" {b}") for b in names] for a in names])
        is_kind_of = last_word | (ends & (cosines >= RELATED))
        # A dining table loses nothing by being a table, and an office chair counts as a chair.
        self._rivals = ~(last_word | is_kind_of.T | (cosines >= SYNONYM))[: len(asked)]
        self._own = is_kind_of.T[: len(asked)].copy()
        self._own[:, : len(asked)] = np.eye(len(asked), dtype=bool)  # unless it is a label too

    def detect(self, rgb: Bytes) -> tuple[Floats, Floats]:
        """(N, 4) boxes, and the detector's logits for each."""
        boxes = self._detector.boxes(rgb)
        return boxes.corners_px, boxes.logits(self._box_texts)

    def verify(self, rgb: Bytes, box_px: Floats) -> Floats:
        """The verifier's logits for one box, up to a constant."""
        logits: Floats = (self._crop_texts * self._verifier.vector(rgb, box_px)).sum(axis=1)
        return logits

    def own(self, logits: Floats, label: int) -> Floats:
        own: Floats = logits[..., self._own[label]].max(axis=-1)
        return own

    def lead(self, logits: Floats, label: int) -> Floats:
        """By how much a label beats its strongest rival."""
        lead: Floats = self.own(logits, label) - logits[..., self._rivals[label]].max(axis=-1)
        return lead
