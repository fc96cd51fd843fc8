"""A capture as a coloured point cloud, small enough for RViz and for every bag."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from episode_core.arrays import Floats
from episode_core.cache import cached_folder
from episode_core.geometry import transform
from episode_core.ros.standard import CLOUD_POINT
from splat_sim.capture.scene import Scene
from splat_sim.render.scene import COLOUR, FANOUT, LOG_OPACITY, MEAN

MAX_POINTS = 200_000
_MAX_READ = 2_000_000  # gaussians, so that a huge capture costs no more
_SHOWN_M = (0.06, 1.8)  # the floor would hide the maps, and the ceiling everything
_MARGIN_M = 0.5  # around the floor map
_MIN_OPACITY = 0.1
_VOXEL_M = 0.03


def scene_cloud(scene: Scene) -> NDArray[np.void]:
    """`CLOUD_POINT`s in `map`. It is cached."""

    def fill(folder: Path) -> None:
        np.save(folder / "cloud.npy", _thinned(*_shown_gaussians(scene)))

    cloud: NDArray[np.void] = np.load(cached_folder(f"cloud of {scene.key}", fill) / "cloud.npy")
    return cloud


def _shown_gaussians(scene: Scene) -> tuple[Floats, Floats, Floats]:
    """Centres, colours and opacities."""
    chunks, floor = scene.packed.chunks, scene.place.floor
    chunks = chunks[:: 1 + len(chunks) * FANOUT // _MAX_READ]
    means, rgb = (chunks[:, at : at + 3].transpose(0, 2, 1).reshape(-1, 3) for at in (MEAN, COLOUR))
    xyz = transform(scene.place.map_from_file, means)
    opacity = np.exp2(chunks[:, LOG_OPACITY].ravel())
    low = (*floor.centers((0, 0)) - _MARGIN_M, _SHOWN_M[0])
    high = (*floor.centers(floor.cells.shape) + _MARGIN_M, _SHOWN_M[1])
    shown = (opacity >= _MIN_OPACITY) & ((xyz > low) & (xyz < high)).all(axis=1)
    return xyz[shown], rgb[shown].clip(0, 1), opacity[shown]


def _thinned(xyz: Floats, rgb: Floats, opacity: Floats) -> NDArray[np.void]:
    """The mean of each voxel, with voxels just large enough to keep to `MAX_POINTS`."""
    voxel_m, corner = _VOXEL_M, xyz.min(axis=0, initial=0)
    while True:
        keys = ((xyz - corner) / voxel_m).astype(np.int64) @ (1, 2**21, 2**42)
        voxels, voxel_of = np.unique(keys, return_inverse=True)
        if len(voxels) <= MAX_POINTS:
            break
        voxel_m *= 1.05 * np.sqrt(len(voxels) / MAX_POINTS)
    weight = np.bincount(voxel_of, opacity)
    cloud = np.zeros(len(voxels), CLOUD_POINT)
    for name, column in zip("xyzrgb", (*xyz.T, *(255 * rgb.T + 0.5)), strict=True):
        cloud[name] = np.bincount(voxel_of, column * opacity) / weight
    return cloud
