"""What the two models share: a text tower whose answers are kept, and a fixed thread count."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from episode_core.arrays import Bytes, Floats
from episode_core.cache import cached_folder
from episode_core.errors import BadInput
from vlm_policy.models import best_dtype, inference, load_pretrained

_MOST_THREADS = 4  # by default; one picture is a small job, and the renderer shares the cores
_WORTH_STORING = 10  # texts; a vocabulary takes up to 20 s, and single labels would flood the cache


class Encoder:
    """A model that puts texts and pictures in one space."""

    option: str  # the setting that names it
    model_types: tuple[str, ...]

    def __init__(self, name: str, threads: int | None, rough: bool = False) -> None:
        """`rough` allows 8-bit integers: twice the speed, for logits that are a little off."""
        import torch
        import transformers

        from vlm_policy.grounding import int8

        self._threads = threads or min(torch.get_num_threads(), _MOST_THREADS)
        self._texts: dict[str, Floats] = {}
        kind = load_pretrained(transformers.AutoConfig, name, self.option).model_type
        if kind not in self.model_types:
            raise BadInput(
                f"--{self.option} {name} is a {kind} model: give {' or '.join(self.model_types)}"
            )
        model_class, tokenizer_class = self._classes(transformers)
        self._model = load_pretrained(model_class, name, self.option, dtype=best_dtype()).eval()
        self._tokenizer = load_pretrained(tokenizer_class, name, self.option)
        if rough and int8.is_native():
            int8.quantise(self._model.base_model.vision_model)

    def texts(self, labels: Sequence[str]) -> Floats:
        """(labels, D) unit vectors."""
        if new := [label for label in dict.fromkeys(labels) if label not in self._texts]:
            tokens = self._tokenizer(
                [f"a photo of a {label.lower()}" for label in new],
                padding="max_length",
                truncation=True,
                max_length=self._model.config.text_config.max_position_embeddings,
                return_tensors="pt",
            )
            encode = self._stored if len(new) >= _WORTH_STORING else self._encoded
            self._texts.update(zip(new, encode(tokens), strict=True))
        return np.stack([self._texts[label] for label in labels])

    def _encoded(self, tokens: Any) -> Floats:
        with inference(1):  # the last digits must not depend on who stored them
            return unit_rows(self._encode_text(tokens).pooler_output)

    def _stored(self, tokens: Any) -> Floats:
        """Keyed by the weights themselves, since a name or a folder can come to hold others."""
        import torch

        model = self._model
        digest = xxhash.xxh3_128(f"{torch.__version__} {model.config}".encode())
        weights = (weight for name, weight in model.named_parameters() if "vision" not in name)
        for tensor in (tokens.input_ids, *weights):
            digest.update(tensor.detach().reshape(-1).view(torch.uint8).numpy())

        def fill(folder: Path) -> None:
            np.save(folder / "texts.npy", self._encoded(tokens))

        vectors: Floats = np.load(cached_folder(f"texts {digest.hexdigest()}", fill) / "texts.npy")
        return vectors

    def _classes(self, transformers: Any) -> tuple[Any, Any]:
        raise NotImplementedError

    def _encode_text(self, tokens: Any) -> Any:
        raise NotImplementedError

    def _pixels(self, rgb: Bytes, mean: Sequence[float], spread: Sequence[float]) -> Any:
        import torch

        scaled = (rgb / np.float32(255) - np.array(mean, np.float32)) / np.array(spread, np.float32)
        return torch.from_numpy(scaled).permute(2, 0, 1)[None].to(self._model.dtype)


def unit_rows(tensor: Any) -> Floats:
    rows = tensor.float().numpy()
    unit: Floats = rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-6)
    return unit
