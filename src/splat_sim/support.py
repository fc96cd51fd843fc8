"""How well a capture's photos back up what a view shows.

Alpha is near 1 on fog and on walls alike. Support compares, for each gaussian, the solid angle that
it fills in the view with the solid angle that it filled in the photos taken from about the same
side. It falls when a gaussian was seen seldom, from afar, or from elsewhere.
"""

import hashlib
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from episode_core.arrays import Bytes, Floats
from episode_core.cache import cached_folder
from splat_sim.capture.cameras import CaptureCamera
from splat_sim.capture.scene import Scene
from splat_sim.render.weights import Weigher, Weights

FROM_POSES, FROM_RENDER = "capture poses", "render alone"

Progress = Callable[[Sequence[CaptureCamera]], Iterable[CaptureCamera]]

_CODE = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()
_TRACED_PX = 256  # the long side of a capture pose's view
_SAME_PLACE_M, _SAME_WAY = 0.1, 0.15  # a video's next frame is no new evidence
_CONCENTRATION = 5.0  # a photo counts half for a view 30 degrees off its own
_HALF_SUPPORT = 0.3  # photos' worth of evidence
_HALF_SHARP_RAD = 0.05  # without poses: a gaussian that looks this large has half support
_UNKNOWN_VARIANCE = 1 / 12  # of a colour that could be anything: that of a hole
_FLAT_VARIANCE = (2 / 255) ** 2  # so that blank views are still ranked by their support

# Columns of `Support.observed`. The photos that saw a gaussian are summed up as one lobe: a view
# along d has HEIGHT * exp(LOBE . d - |LOBE|) of evidence.
FISHER, SEEN, HEIGHT, LOBE = 0, 1, 2, slice(3, 6)


class Support:
    """Threads may share it. Nothing is computed until a view is asked for."""

    def __init__(self, scene: Scene, progress: Progress = iter) -> None:
        """`progress` wraps the capture's cameras, in the one slow pass over them."""
        self._scene, self._cameras, self._progress = scene, scene.cameras, progress
        self._per_thread = threading.local()
        self.basis = FROM_POSES if scene.cameras else FROM_RENDER

    def render(self, viewmat: ArrayLike, K: ArrayLike, width: int, height: int) -> Bytes:
        """(H, W): 255 is well observed, 0 never. The arguments are those of `Renderer.render`."""
        weights = self.weigh(viewmat, K, width, height)
        image = weights.draw(self.of_gaussians(weights, weights.sums()[0])[:, None])
        return np.asarray(np.minimum(image[..., 0] * 255 + 0.5, 255), np.uint8, order="C")

    def weigh(self, viewmat: ArrayLike, K: ArrayLike, width: int, height: int) -> Weights:
        """Valid until this thread's next view."""
        if not hasattr(self._per_thread, "weigher"):
            self._per_thread.weigher = Weigher(self._scene.packed)
        weigher: Weigher = self._per_thread.weigher
        return weigher.weigh(viewmat, K, width, height)

    def of_gaussians(self, weights: Weights, pixels: Floats) -> Floats:
        """From 0 to 1 for each gaussian of a view, in which it fills `pixels`."""
        filled_sr = np.maximum(pixels * np.float32(weights.pixel_sr), 1e-20)
        if self.basis == FROM_RENDER:
            # Training splits what it sees well, so large gaussians are those that it did not.
            return np.asarray(_HALF_SHARP_RAD / (_HALF_SHARP_RAD + np.sqrt(filled_sr)))
        observed = self.observed.take(weights.gaussians, axis=0)
        lobe = observed[:, LOBE]
        aside = _dot(lobe, weights.directions()) - np.sqrt(_dot(lobe, lobe))
        evidence_sr = observed[:, HEIGHT] * np.exp(aside)
        return np.asarray(evidence_sr / (evidence_sr + _HALF_SUPPORT * filled_sr))

    def assess(self, weights: Weights) -> tuple[float, Floats]:
        """A view's score, where higher is worse, and its support image from 0 to 1.

        Gaussians that share a pixel and differ in colour blend into the truth only where training
        looked. So the score is the root of that colour variance times the unsupported share.
        """
        pixels, colours = weights.sums()[0], np.minimum(weights.colours, 1)
        drawn = weights.draw(np.column_stack([colours, self.of_gaussians(weights, pixels)]))
        rgb, support = drawn[..., :3], drawn[..., 3]
        squares = float(pixels @ _dot(colours, colours)) - float(np.square(rgb).sum())
        hole = max(0.0, 1 - float(pixels.sum()) / support.size)
        variance = max(squares / rgb.size, 0) + hole**2 * _UNKNOWN_VARIANCE + _FLAT_VARIANCE
        return float(np.sqrt(variance * max(0.0, 1 - support.mean()))), support

    @cached_property
    def observed(self) -> Floats:
        """A row for each gaussian. FISHER is sum(w^2) and SEEN sum(w), in steradians."""
        views = [[*c.file_from_camera.flat, *c.K.flat, c.width, c.height] for c in self._cameras]
        digest = hashlib.sha256(np.array(views).tobytes()).hexdigest()
        entry = cached_folder(f"support {_CODE} {self._scene.key} {digest}", self._fill)
        return np.asarray(np.load(entry / "observed.npy", mmap_mode="r"))

    def _fill(self, folder: Path) -> None:
        scene = self._scene
        weigher, scale = Weigher(scene.packed), metres_per_unit(scene)
        sums = np.zeros((scene.packed.source_count, 6), np.float32)
        for camera in self._progress(distinct(self._cameras, scale)):
            weights = weigher.weigh(*view_of(camera, scale, _TRACED_PX))
            seen, fisher = (each * np.float32(weights.pixel_sr) for each in weights.sums())
            rows = sums.take(weights.gaussians, axis=0)
            rows[:, FISHER] += fisher
            rows[:, SEEN] += seen
            rows[:, LOBE] += weights.directions() * seen[:, None]
            sums[weights.gaussians] = rows
        np.save(folder / "observed.npy", _fit_lobes(sums))


def metres_per_unit(scene: Scene) -> float:
    return float(np.linalg.norm(scene.place.map_from_file[:3, 0]))


def view_of(camera: CaptureCamera, scale: float, max_px: int) -> tuple[Floats, Floats, int, int]:
    """The arguments that render a camera's view, in metres, with no side over `max_px`."""
    shrink = min(1.0, max_px / max(camera.width, camera.height))
    width, height = (max(1, round(side * shrink)) for side in (camera.width, camera.height))
    K = np.diag([width / camera.width, height / camera.height, 1]) @ camera.K
    viewmat = np.diag([scale, scale, scale, 1]) @ np.linalg.inv(camera.file_from_camera)
    return viewmat, K, width, height


def distinct(cameras: Sequence[CaptureCamera], scale: float) -> list[CaptureCamera]:
    """One of each set of cameras that stand in the same place and face the same way."""
    poses = np.array([camera.file_from_camera for camera in cameras]).reshape(-1, 4, 4)
    cells = np.hstack([poses[:, :3, 3] * scale / _SAME_PLACE_M, poses[:, :3, 2] / _SAME_WAY])
    first = np.unique(np.rint(cells).astype(np.int64), axis=0, return_index=True)[1]
    return [cameras[index] for index in np.sort(first)]


def _fit_lobes(sums: Floats) -> Floats:
    """Turns summed directions into a von Mises-Fisher lobe, widened by _CONCENTRATION."""
    mean = sums[:, LOBE] / np.maximum(sums[:, SEEN], 1e-30)[:, None]
    length = np.clip(np.sqrt(_dot(mean, mean)), 1e-3, 1)
    scatter = (1 - length**2) / (length * (3 - length**2))  # 1 / the directions' concentration
    concentration = 1 / (1 / _CONCENTRATION + scatter)
    sums[:, LOBE] = mean * (concentration / length)[:, None]
    # A wider lobe is lower: it holds the same evidence.
    sums[:, HEIGHT] = sums[:, SEEN] * concentration / -np.expm1(-2 * concentration) / _CONCENTRATION
    return sums


def _dot(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", a, b))
