"""The one place that loads Hugging Face models. torch and transformers are imported late."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from episode_core.errors import BadInput


def load_pretrained(cls: Any, name: str, option: str, **kwargs: Any) -> Any:
    """`cls.from_pretrained`, quietly. `option` is the setting that `name` came from."""
    flag = "--" + option.lstrip("-").replace("_", "-")
    folder = Path(name).expanduser()
    with _quiet():
        if folder.is_dir():
            try:
                return _whole(cls.from_pretrained(str(folder), **kwargs))
            except Exception as error:
                cause = str(error).strip().partition("\n")[0]
                raise BadInput(f"{flag} {name} holds no usable model: {cause}") from error
        try:
            # The cache first, so that a model that is already here needs no network.
            return _whole(cls.from_pretrained(name, **{**kwargs, "local_files_only": True}))
        except Exception:
            pass
        try:
            return _whole(cls.from_pretrained(name, **kwargs))
        except Exception as error:
            raise BadInput(
                f"model {name} cannot be downloaded or loaded ({type(error).__name__}): check its "
                f"name and the network, or point {flag} at a folder that holds a copy"
            ) from error


def _whole(part: Any) -> Any:
    """Given a config and no vocabulary, transformers makes a tokenizer that knows no word."""
    if hasattr(part, "tokenize") and "the" not in "".join(part.tokenize("the")):
        raise OSError("its tokenizer's files are missing")
    return part


def best_dtype() -> Any:
    """bfloat16 where the processor has it natively: emulated, it is slower than float32."""
    import torch

    capabilities = torch.cpu.get_capabilities()
    native = capabilities.get("avx512_bf16") or capabilities.get("amx_bf16")
    return torch.bfloat16 if native else torch.float32


@contextmanager
def inference(threads: int) -> Iterator[None]:
    """Run torch without gradients on so many threads, and leave its setting as it was."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with torch.inference_mode():
            yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def _quiet() -> Iterator[None]:
    from transformers.utils import logging as transformers_logging

    loggers = [logging.getLogger(name) for name in ("transformers", "huggingface_hub")]
    levels = [logger.level for logger in loggers]
    had_bars = transformers_logging.is_progress_bar_enabled()
    with warnings.catch_warnings(action="ignore"):
        transformers_logging.disable_progress_bar()
        for logger in loggers:
            logger.setLevel(logging.CRITICAL)
        try:
            yield
        finally:
            for logger, level in zip(loggers, levels, strict=True):
                logger.setLevel(level)
            if had_bars:
                transformers_logging.enable_progress_bar()
