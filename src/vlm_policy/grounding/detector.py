"""OWL-ViT and OWLv2: one pass over a picture gives boxes that any number of labels can score."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from episode_core.arrays import Bytes, Floats
from vlm_policy.grounding.encoders import Encoder, unit_rows
from vlm_policy.models import inference

# Position embeddings are interpolated to the picture's own shape. At this size OWL-ViT ranks boxes
# as well as on its 768 x 768, in under half the time.
_PIXELS = 640 * 480
_MEAN, _SPREAD = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)


@dataclass(frozen=True, eq=False)
class Boxes:
    """One box for each patch of a picture."""

    corners_px: Floats  # (N, 4) x0, y0, x1, y1
    vectors: Floats  # (N, D)
    shift: Floats  # (N, 1)
    scale: Floats  # (N, 1)

    def logits(self, texts: Floats) -> Floats:
        """(N, labels), for vectors from `Detector.texts`."""
        # Not BLAS, whose sums depend on its thread count.
        logits: Floats = (np.einsum("nd,ld->nl", self.vectors, texts) + self.shift) * self.scale
        return logits


class Detector(Encoder):
    option = "detector"
    model_types = ("owlvit", "owlv2")

    def boxes(self, rgb: Bytes) -> Boxes:
        model, (height, width) = self._model, rgb.shape[:2]
        patch, zoom = model.config.vision_config.patch_size, math.sqrt(_PIXELS / (width * height))
        size = [patch * max(1, round(side * zoom / patch)) for side in (width, height)]
        resized = cv2.resize(
            rgb, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
        )
        with inference(self._threads):
            pixels = self._pixels(np.asarray(resized), _MEAN, _SPREAD)
            grid = model.image_embedder(pixels, interpolate_pos_encoding=True)[0]
            patches, head = grid.flatten(1, 2), model.class_head
            boxes = model.box_predictor(patches, grid, interpolate_pos_encoding=True)[0]
            vectors = head.dense0(patches)[0]
            shift, scale = head.logit_shift(patches)[0], head.elu(head.logit_scale(patches))[0]
        center, extent = np.split(boxes.float().numpy(), 2, axis=1)
        corners = np.hstack([center - extent / 2, center + extent / 2]).clip(0, 1)
        return Boxes(
            corners * (width, height, width, height),
            unit_rows(vectors),
            shift.float().numpy(),
            scale.float().numpy() + 1,
        )

    def _classes(self, transformers: Any) -> tuple[Any, Any]:
        return transformers.AutoModelForZeroShotObjectDetection, transformers.AutoTokenizer

    def _encode_text(self, tokens: Any) -> Any:
        return self._model.base_model.get_text_features(tokens.input_ids, tokens.attention_mask)
