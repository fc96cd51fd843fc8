"""A generated scene as the folder of a capture."""

import hashlib
from pathlib import Path

import cv2
import numpy as np

from episode_core.cache import cached_folder
from episode_core.errors import BadInput
from splat_sim.capture import save_ply
from splat_sim.capture.objects import save_objects
from splat_sim.capture.poses import save_cameras
from splat_sim.generate.scene import DEFAULT_DENSITY, GeneratedScene, generate_scene
from splat_sim.generate.truth import save_truth

OFFICE_SEED = 12


def _save_photos(folder: Path, scene: GeneratedScene) -> None:
    from splat_sim.render import Renderer  # slow to import, and seldom needed here

    folder.mkdir()
    renderer = Renderer(scene.gaussians)
    for camera in scene.cameras:
        viewmat = np.linalg.inv(camera.file_from_camera)
        rgb = renderer.render(viewmat, camera.K, camera.width, camera.height).rgb
        (folder / camera.name).write_bytes(cv2.imencode(".jpg", rgb[..., ::-1])[1].tobytes())


def write_capture(
    folder: Path,
    seed: int,
    kind: str | None = None,
    density: float = DEFAULT_DENSITY,
    photos: bool = False,
) -> GeneratedScene:
    """Fill `folder`, which must be absent or empty. `kind` is "office" or "home"."""
    folder = Path(folder)
    if folder.exists() and any(folder.iterdir()):
        raise BadInput(f"{folder} is not empty and is never overwritten: choose another folder")
    scene = generate_scene(seed, kind, density)
    folder.mkdir(parents=True, exist_ok=True)
    save_cameras(folder / "cameras.json", scene.cameras)
    save_objects(folder / "objects.json", scene.objects)
    save_truth(folder / "truth", scene.floor_map)
    if photos:
        _save_photos(folder / "images", scene)
    # Last, so that an interrupted run does not pass for a capture.
    save_ply(folder / "scene.ply", scene.gaussians)
    return scene


def builtin_office() -> Path:
    """The folder of the built-in office. It is generated once for each version of this package."""
    source = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))

    def fill(folder: Path) -> None:
        write_capture(folder, OFFICE_SEED, "office")

    return cached_folder(f"office-{hashlib.sha256(source).hexdigest()[:16]}", fill)
