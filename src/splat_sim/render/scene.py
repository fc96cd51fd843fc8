"""A splat laid out for rendering, and its files.

Gaussians that lie together are stored together: 16 make a chunk, 16 chunks a group, and 16 groups
a run. Tables have the shape (n, fields, 16), so that one vector load reads one field of 16
siblings. The last run is padded with gaussians too faint to be seen.
"""

import json
import math
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from episode_core.errors import BadInput

FANOUT = 16
GROUP_SIZE = FANOUT**2
RUN_SIZE = FANOUT**3

# Fields of a gaussian: x y z; xx xy xz yy yz zz; log2(opacity); r g b from the constant harmonic,
# already clamped at 0 where there is no other.
MEAN, COVARIANCE, LOG_OPACITY, COLOUR, GAUSSIAN_FIELDS = 0, 3, 9, 10, 13
# Fields of a box around centres: x y z; x y z; how far from its centre a gaussian can be seen.
BOX_CENTRE, BOX_HALF_SIZE, BOX_REACH, BOX_FIELDS = 0, 3, 6, 7
# A row of `harmonics` starts with a bfloat16 step. Then come r g b for each harmonic after the
# constant one, as int8 multiples of that step.
STEP_BYTES = 2

_ARRAYS = ("chunks", "chunk_boxes", "group_boxes", "harmonics", "source_index")
_HEADER = "packed.json"


@dataclass(frozen=True, eq=False)
class PackedScene:
    """Made by `pack`. Read-only, in the file frame."""

    FORMAT: ClassVar[int] = 2

    chunks: NDArray[np.float32]  # (n / 16, GAUSSIAN_FIELDS, 16)
    chunk_boxes: NDArray[np.float32]  # (n / 256, BOX_FIELDS, 16)
    group_boxes: NDArray[np.float32]  # (n / 4096, BOX_FIELDS, 16)
    harmonics: NDArray[np.int32]  # (n + 16, words): a vector load from any real row fits
    source_index: NDArray[np.int32]  # (n,) into the original gaussians; -1 for padding
    source_count: int  # the original gaussians, with those too faint to be packed
    sh_degree: int
    antialiased: bool

    def __post_init__(self) -> None:
        # Kernels trust these shapes, so a damaged file must not get past here.
        layout = array_layout(self.source_index.size // RUN_SIZE, self.sh_degree)
        for name in _ARRAYS:
            array = getattr(self, name)
            if (array.shape, array.dtype) != layout[name] or not array.flags.c_contiguous:
                raise ValueError(f"{name} has the wrong shape or type")
            array.flags.writeable = False

    def save(self, folder: Path | str) -> None:
        """Writes new files into `folder`; the header comes last, and marks them complete."""
        facts = {name: value for name, value in vars(self).items() if name not in _ARRAYS}
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        write_scene(Path(folder), len(self.group_boxes), [arrays], facts)

    @classmethod
    def load(cls, folder: Path | str) -> "PackedScene":
        """Maps the files into memory: nothing is read until it is seen, and processes share it."""
        folder = Path(folder)
        try:
            header = dict(json.loads((folder / _HEADER).read_text()))
            if header.pop("format", None) != cls.FORMAT:
                raise ValueError(f"its format is not {cls.FORMAT}")
            arrays: dict[str, Any] = {
                name: np.asarray(np.lib.format.open_memmap(folder / f"{name}.npy", mode="r"))
                for name in _ARRAYS
            }
            return cls(**arrays, **header)
        except (OSError, ValueError, TypeError, EOFError) as error:
            raise BadInput(f"{folder} is no packed scene ({error}): pack it again") from error


def write_scene(
    folder: Path, runs: int, batches: Iterable[dict[str, NDArray]], facts: dict[str, Any]
) -> None:
    """`batches` hold the next rows of each array, and `facts` the other fields of the scene."""
    folder.mkdir(parents=True, exist_ok=True)
    layout, files = array_layout(runs, facts["sh_degree"]), {}
    with ExitStack() as stack:
        for name, (shape, dtype) in layout.items():
            try:  # never in place: another process may have the old file mapped
                files[name] = stack.enter_context((folder / f"{name}.npy").open("xb"))
            except FileExistsError as error:
                raise BadInput(f"{error.filename} exists: save into a new folder") from error
            header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(files[name], header)
        for batch in batches:
            for name, rows in batch.items():
                files[name].write(np.ascontiguousarray(rows, layout[name][1]).reshape(-1).data)
    (folder / _HEADER).write_text(json.dumps({"format": PackedScene.FORMAT, **facts}))


def harmonic_words(sh_degree: int) -> int:
    """The int32 words in a row of `harmonics`."""
    if sh_degree not in range(4):
        raise ValueError(f"SH degree {sh_degree} is not 0 to 3")
    return math.ceil((STEP_BYTES + 3 * sh_degree * (sh_degree + 2)) / 4) if sh_degree else 0


def array_layout(runs: int, sh_degree: int) -> dict[str, tuple[tuple[int, ...], DTypeLike]]:
    """The shape and type of each array of a `PackedScene`."""
    return {
        "chunks": ((runs * GROUP_SIZE, GAUSSIAN_FIELDS, FANOUT), np.float32),
        "chunk_boxes": ((runs * FANOUT, BOX_FIELDS, FANOUT), np.float32),
        "group_boxes": ((runs, BOX_FIELDS, FANOUT), np.float32),
        "harmonics": ((runs * RUN_SIZE + FANOUT, harmonic_words(sh_degree)), np.int32),
        "source_index": ((runs * RUN_SIZE,), np.int32),
    }


def aligned_empty(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray:
    """Starts on a cache line, so that no vector load straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size].view(dtype).reshape(shape)
