"""SigLIP's second opinion on one box, seen close up."""

from typing import Any

import cv2
import numpy as np

from episode_core.arrays import Bytes, Floats
from vlm_policy.grounding.encoders import Encoder, unit_rows
from vlm_policy.models import inference

# Cosines of two texts.
SYNONYM = 0.955  # a couch and a sofa
RELATED = 0.92  # an armchair is a chair, but a stool is no tool
_CONTEXT, _CONTEXT_PX = 1.15, 6  # a crop shows a little of what is around its box
_THINNEST = 0.6  # of a crop's long side; the model sees it stretched to a square


class Verifier(Encoder):
    option = "verifier"
    model_types = ("siglip",)

    def vector(self, rgb: Bytes, box_px: Floats) -> Floats:
        """(D,) such that its product with `texts` is a logit, up to a constant."""
        center, half = (box_px[:2] + box_px[2:]) / 2, (box_px[2:] - box_px[:2]) / 2
        half = half * _CONTEXT + _CONTEXT_PX
        half = np.maximum(half, _THINNEST * half.max())
        (x0, y0), (x1, y1) = np.maximum(center - half, 0).astype(int), (center + half).astype(int)
        side = self._model.config.vision_config.image_size
        shrinks = 2 * half.min() > side
        crop = cv2.resize(
            rgb[y0:y1, x0:x1],
            (side, side),
            interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC,
        )
        with inference(self._threads):
            pixels = self._pixels(np.asarray(crop), (0.5,), (0.5,))
            vector = self._model.get_image_features(pixel_values=pixels).pooler_output[0]
            scaled: Floats = unit_rows(vector) * float(self._model.logit_scale.float().exp())
        return scaled

    def _classes(self, transformers: Any) -> tuple[Any, Any]:
        # AutoTokenizer's choice needs sentencepiece; this one reads the same tokens.
        return transformers.AutoModel, transformers.PreTrainedTokenizerFast

    def _encode_text(self, tokens: Any) -> Any:
        return self._model.get_text_features(input_ids=tokens.input_ids)
