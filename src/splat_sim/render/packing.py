"""Gaussians to a `PackedScene`."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from episode_core.arrays import Floats
from episode_core.errors import BadInput
from splat_sim.render import scene
from splat_sim.render.conventions import MIN_ALPHA, SH_CONSTANT
from splat_sim.render.ordering import spatial_order
from splat_sim.render.scene import FANOUT, GROUP_SIZE, RUN_SIZE, PackedScene

if TYPE_CHECKING:
    from splat_sim.capture.gaussians import Gaussians

_RUNS_PER_BATCH = 4  # keeps temporaries in the cache, whatever the size of the scene
_MAX_LENGTH = 1e15  # beyond it, squares overflow float32
_PADDING_OPACITY = 1e-30
_BOX_SLACK = 1e-6  # of a coordinate: covers float32 rounding here and in the kernels


def pack(gaussians: "Gaussians") -> PackedScene:
    """Orders and bounds the gaussians, and leaves out those that could never be seen."""
    runs, batches, facts = _packed(gaussians)
    layout = scene.array_layout(runs, facts["sh_degree"])
    arrays: dict[str, Any] = {name: scene.aligned_empty(*spec) for name, spec in layout.items()}
    filled = dict.fromkeys(arrays, 0)
    for batch in batches:
        for name, rows in batch.items():
            arrays[name][filled[name] :][: len(rows)] = rows
            filled[name] += len(rows)
    return PackedScene(**arrays, **facts)


def pack_into(gaussians: "Gaussians", folder: Path) -> None:
    """`pack(gaussians).save(folder)`, without ever holding the result in memory."""
    scene.write_scene(folder, *_packed(gaussians))


def _packed(gaussians: "Gaussians") -> tuple[int, Iterator[dict[str, NDArray]], dict[str, Any]]:
    sh_degree = _checked_sh_degree(gaussians)
    means = np.ascontiguousarray(gaussians.means, np.float32)
    reach = _reach(gaussians)
    kept = (gaussians.opacities >= MIN_ALPHA) & (reach < _MAX_LENGTH)
    for coordinate in means.T:
        kept &= np.abs(coordinate) < _MAX_LENGTH
    order = spatial_order(means, reach, kept)

    def batches() -> Iterator[dict[str, NDArray]]:
        size = _RUNS_PER_BATCH * RUN_SIZE
        for first in range(0, len(order), size):
            yield _pack_runs(gaussians, reach, order[first : first + size], sh_degree)
        yield {"harmonics": np.zeros((FANOUT, scene.harmonic_words(sh_degree)), np.int32)}

    antialiased = bool(gaussians.antialiased)
    facts = {"source_count": len(means), "sh_degree": sh_degree, "antialiased": antialiased}
    return len(order) // RUN_SIZE, batches(), facts


def _checked_sh_degree(gaussians: "Gaussians") -> int:
    count = len(gaussians.means)
    for name, row in {"means": (3,), "quats": (4,), "scales": (3,), "opacities": ()}.items():
        if (shape := getattr(gaussians, name).shape) != (count, *row):
            raise BadInput(f"gaussians.{name} must have shape {(count, *row)}, not {shape}")
    if (shape := gaussians.sh.shape) not in [(count, terms, 3) for terms in (1, 4, 9, 16)]:
        raise BadInput(f"gaussians.sh must have shape ({count}, 1|4|9|16, 3), not {shape}")
    for name in "means", "quats", "scales", "opacities", "sh":
        if not math.isfinite(getattr(gaussians, name).sum(dtype=np.float64)):
            raise BadInput(f"gaussians.{name} holds NaN or infinity: remove those gaussians")
    return math.isqrt(shape[1]) - 1


def _reach(gaussians: "Gaussians") -> Floats:
    """How far from its centre each gaussian's alpha stays above MIN_ALPHA."""
    x, y, z = gaussians.scales.T
    reach = np.sqrt(2 * np.log(np.maximum(gaussians.opacities / MIN_ALPHA, 1)), dtype=np.float32)
    reach *= np.minimum(np.maximum(np.maximum(abs(x), abs(y)), abs(z)), _MAX_LENGTH)
    return reach


def _pack_runs(
    gaussians: "Gaussians", reach: Floats, index: NDArray[np.int32], sh_degree: int
) -> dict[str, NDArray]:
    """The rows of each array for some whole runs."""
    real = index >= 0
    source = np.where(real, index, index[real][-1])  # padding lies on its neighbour
    sh = gaussians.sh.take(source, axis=0)
    fields = np.empty((scene.GAUSSIAN_FIELDS, len(index)), np.float32)
    fields[: scene.COVARIANCE] = gaussians.means.take(source, axis=0).T
    fields[scene.COVARIANCE : scene.LOG_OPACITY] = _covariance(
        gaussians.quats.take(source, axis=0), gaussians.scales.take(source, axis=0)
    )
    fields[scene.LOG_OPACITY] = np.log2(
        np.where(real, gaussians.opacities[source], _PADDING_OPACITY)
    )
    fields[scene.COLOUR :] = SH_CONSTANT * sh[:, 0].T + 0.5
    if not sh_degree:
        fields[scene.COLOUR :].clip(min=0, out=fields[scene.COLOUR :])
    extremes = np.vstack([-fields[: scene.COVARIANCE], fields[: scene.COVARIANCE], reach[source]])
    return {
        "chunks": _by_siblings(fields),
        "chunk_boxes": _by_siblings(_boxes(extremes, FANOUT)),
        "group_boxes": _by_siblings(_boxes(extremes, GROUP_SIZE)),
        "harmonics": _quantised(sh[:, 1:], scene.harmonic_words(sh_degree)),
        "source_index": index,
    }


def _by_siblings(fields: Floats) -> Floats:
    """(fields, n) to (n / 16, fields, 16)."""
    return fields.reshape(len(fields), -1, FANOUT).transpose(1, 0, 2)


def _covariance(quats_wxyz: Floats, scales: Floats) -> list[Floats]:
    """xx xy xz yy yz zz."""
    w, x, y, z = np.ascontiguousarray(quats_wxyz.T, np.float32)
    two = 2 / np.maximum(w * w + x * x + y * y + z * z, 1e-30)
    rotation = [
        [1 - two * (y * y + z * z), two * (x * y - w * z), two * (x * z + w * y)],
        [two * (x * y + w * z), 1 - two * (x * x + z * z), two * (y * z - w * x)],
        [two * (x * z - w * y), two * (y * z + w * x), 1 - two * (x * x + y * y)],
    ]
    axes = np.array(rotation) * np.ascontiguousarray(scales.T)
    return [(axes[i] * axes[j]).sum(axis=0) for i in range(3) for j in range(i, 3)]


def _boxes(extremes: Floats, size: int) -> Floats:
    """Box fields for each `size` gaussians, from the rows -x -y -z x y z reach."""
    while size > 1:  # numpy reduces a short last axis slowly
        extremes, size = np.maximum(extremes[:, ::2], extremes[:, 1::2]), size // 2
    low, high, reach = -extremes[:3], extremes[3:6], extremes[6]
    slack = _BOX_SLACK * np.maximum(abs(low), abs(high))
    return np.vstack([(low + high) / 2, (high - low) / 2 + slack, reach])


def _quantised(terms: Floats, words: int) -> NDArray[np.int32]:
    """Rows of `PackedScene.harmonics`: a quarter of the size, so one cache miss a gaussian."""
    rows = np.zeros((len(terms), words), np.int32)
    if words:
        values = terms.reshape(len(terms), -1)
        step = np.maximum(abs(values).max(axis=1) / 127, 1e-30).astype(np.float32)
        bfloat16 = (step.view(np.int32) >> 16) + 1  # rounded up, so that 127 steps are enough
        rows[:, 0] = bfloat16
        steps = np.rint(values / (bfloat16 << 16).view(np.float32)[:, None])
        rows.view(np.int8)[:, scene.STEP_BYTES :][:, : values.shape[1]] = steps
    return rows
