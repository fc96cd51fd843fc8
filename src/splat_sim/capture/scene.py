"""A capture made ready for a robot, once for each content."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

import episode_core
from episode_core.cache import cached_folder
from episode_core.config import Body, CaptureOptions
from episode_core.errors import BadInput
from episode_core.place import CaptureFacts, Place
from splat_sim.capture.cameras import CaptureCamera
from splat_sim.capture.files import CaptureFiles, locate
from splat_sim.capture.formats import load_gaussians
from splat_sim.capture.gaussians import Gaussians
from splat_sim.capture.invented import load_invented
from splat_sim.capture.layout import Findings, Layout
from splat_sim.capture.objects import load_objects
from splat_sim.render import PackedScene, Renderer
from splat_sim.render.packing import pack_into


def _code_hash() -> str:
    """Of the source that makes a cache entry, so that an upgrade never serves a stale one."""
    here, core = Path(__file__).parent, Path(episode_core.__file__).parent
    sources = [*here.rglob("*.py"), *here.parent.glob("render/**/*.py")]
    sources += [core / "grid.py", core / "geometry.py"]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources))).hexdigest()


_CODE = _code_hash()


@dataclass(frozen=True, eq=False)
class Scene:
    place: Place
    packed: PackedScene  # memory-mapped from the cache
    cameras: list[CaptureCamera]  # file frame, every storey; none without poses
    files: CaptureFiles
    findings: Findings
    level: int
    key: str  # changes with anything that changes the frame, the map or the gaussians

    def load_gaussians(self) -> Gaussians:
        return load_gaussians(self.files.splat, self.level)


def prepare(
    capture: str | Path | None,
    options: CaptureOptions = CaptureOptions(),  # noqa: B008
    body: Body = Body(),  # noqa: B008
    objects: str | Path | None = None,
) -> Scene:
    """`capture` is a splat file, its folder, or None for the built-in office."""
    if capture is None:
        from splat_sim.generate import builtin_office

        capture = builtin_office()
    if body.height_m <= body.climb_m:
        raise BadInput("body_height_m must be more than body_climb_m")
    files = locate(capture, options.poses)
    if objects is not None:
        files = replace(files, objects=Path(objects).expanduser())
    labelled = load_objects(files.objects) if files.objects else ()
    cameras = files.cameras()
    content = files.content_hash(options.level)
    key = _key(content, cameras, options, body)
    entry = cached_folder(key, lambda folder: _fill(folder, files, cameras, options, body))

    layout = Layout.load(entry)
    found = layout.findings
    place = Place(
        floor=layout.floor,
        map_from_file=layout.map_from_file,
        diagonal_m=found.diagonal_m,
        walk=layout.walk if cameras else None,
        objects=tuple(item.transformed(layout.map_from_file) for item in labelled),
        facts=CaptureFacts(content, found.scale_estimated, found.storey, len(found.floor_levels)),
        invented=load_invented(files.splat, layout.map_from_file),
    )
    return Scene(
        place, PackedScene.load(entry / "packed"), cameras, files, found, options.level, key
    )


def _key(content: str, cameras: list[CaptureCamera], options: CaptureOptions, body: Body) -> str:
    settings = (replace(options, poses=None), replace(body, can_tilt=True))
    digest = hashlib.sha256(f"{_CODE} {PackedScene.FORMAT} {content} {settings}".encode())
    for camera in cameras:
        digest.update(camera.file_from_camera.tobytes() + bytes([camera.photo is None]))
    return f"scene {digest.hexdigest()}"


def _fill(
    folder: Path,
    files: CaptureFiles,
    cameras: list[CaptureCamera],
    options: CaptureOptions,
    body: Body,
) -> None:
    from splat_sim.capture.plan import find_layout  # a cached start does not wait for SciPy

    gaussians = load_gaussians(files.splat, options.level)
    pack_into(gaussians, folder / "packed")
    gaussians = replace(gaussians, sh=gaussians.sh[:, :1].copy())  # frees up to 3/4 of the memory
    renderer = Renderer(PackedScene.load(folder / "packed"), "cpu")
    try:
        find_layout(gaussians, renderer, cameras, options, body).save(folder)
    except BadInput as error:
        raise BadInput(f"{files.splat}: {error}") from None
