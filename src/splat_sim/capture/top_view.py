"""A scene from straight above, with its ceiling cut away."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from episode_core.arrays import Bytes
from episode_core.cache import cached_folder
from splat_sim.capture.gaussians import Gaussians
from splat_sim.capture.scene import Scene
from splat_sim.render import Renderer

_SHOWN_M = (-0.3, 1.6)  # from under the floor to below the tops of the doors
_LARGEST_M = 0.3  # a larger deviation, among small ones, is haze that would hide the floor
_DISTANCE = 50  # in widths of the map: walls lean by a hundredth of their height
_TILE = 2048
_PAPER = 245


def top_view(scene: Scene, pixels_per_cell: int = 2) -> Bytes:
    """RGB, in the row order of `scene.place.floor.cells`: flip it to show +Y up. It is cached."""

    def fill(folder: Path) -> None:
        cv2.imencode(".png", _render(scene, pixels_per_cell))[1].tofile(folder / "top.png")

    folder = cached_folder(f"top view {pixels_per_cell} of {scene.key}", fill)
    return np.asarray(cv2.imdecode(np.fromfile(folder / "top.png", np.uint8), cv2.IMREAD_COLOR))


def _cutaway(scene: Scene) -> Gaussians:
    whole, map_from_file = scene.load_gaussians(), scene.place.map_from_file
    height_m = whole.means @ map_from_file[2, :3].astype(np.float32) + map_from_file[2, 3]
    size_m = whole.scales.max(axis=1) * np.linalg.norm(map_from_file[2, :3])
    keep = (height_m > _SHOWN_M[0]) & (height_m < _SHOWN_M[1])
    keep &= size_m <= max(_LARGEST_M, np.percentile(size_m, 95))
    return replace(
        whole,
        means=whole.means[keep],
        quats=whole.quats[keep],
        scales=whole.scales[keep],
        opacities=whole.opacities[keep],
        sh=whole.sh[keep, :1],  # no photo saw the colours that it has from above
    )


def _render(scene: Scene, pixels_per_cell: int) -> Bytes:
    floor = scene.place.floor
    height, width = (pixels_per_cell * size for size in floor.cells.shape)
    pixel_m = floor.resolution_m / pixels_per_cell
    map_from_camera = np.diag([1.0, -1.0, -1.0, 1.0])
    map_from_camera[:2, 3] = np.add(floor.origin_xy, np.array([width, height]) * pixel_m / 2)
    map_from_camera[2, 3] = _DISTANCE * max(width, height) * pixel_m
    viewmat = np.linalg.solve(map_from_camera, scene.place.map_from_file)
    focal = map_from_camera[2, 3] / pixel_m

    renderer = Renderer(_cutaway(scene), "cpu")
    image = np.empty((height, width, 3), np.uint8)
    for top in range(0, height, _TILE):
        for left in range(0, width, _TILE):
            tile = image[top : top + _TILE, left : left + _TILE]
            K = np.array([[focal, 0, width / 2 - left], [0, focal, height / 2 - top], [0, 0, 1]])
            frame = renderer.render(viewmat, K, tile.shape[1], tile.shape[0])
            tile[:] = np.minimum(frame.rgb + _PAPER * (1 - frame.alpha[..., None]), 255)
    return image[::-1].copy()
