import json
from dataclasses import replace

import numpy as np
import pytest

from episode_core.errors import BadInput
from splat_sim.render import PackedScene, Renderer, pack
from splat_sim.render.packing import pack_into
from splat_sim.render.scene import BOX_HALF_SIZE
from support.render_scenes import cloud, pinhole, pose, same_frame

CAMERA = pose(0, 3), pinhole(64, 48), 64, 48


@pytest.mark.parametrize("count", [0, 1, 17, 4096, 20_000])
def test_each_visible_gaussian_is_packed_once_under_its_index(count):
    gaussians = cloud(count)
    scene = pack(gaussians)
    real = scene.source_index >= 0
    index = scene.source_index[real]
    assert sorted(index) == list(np.flatnonzero(gaussians.opacities >= 1 / 255))
    assert scene.source_count == count
    means = scene.chunks[:, :3].transpose(0, 2, 1).reshape(-1, 3)
    assert np.array_equal(means[real], gaussians.means[index])


def test_a_far_floater_does_not_loosen_the_boxes():
    def typical_box(gaussians):
        return np.median(pack(gaussians).chunk_boxes[:, BOX_HALF_SIZE : BOX_HALF_SIZE + 3])

    gaussians = cloud(50_000)
    tight = typical_box(gaussians)
    gaussians.means[0], gaussians.opacities[0] = 1e9, 1
    assert typical_box(gaussians) < 1.1 * tight < 0.2


@pytest.mark.parametrize(("count", "sh_degree"), [(0, 0), (500, 0), (500, 3)])
def test_a_saved_scene_is_mapped_and_renders_the_same(tmp_path, count, sh_degree):
    scene = pack(cloud(count, sh_degree=sh_degree, antialiased=True))
    scene.save(tmp_path / "scene")
    loaded = PackedScene.load(tmp_path / "scene")
    assert isinstance(loaded.chunks.base, np.memmap)
    assert same_frame(Renderer(loaded).render(*CAMERA), Renderer(scene).render(*CAMERA))


@pytest.mark.parametrize(("count", "sh_degree"), [(0, 0), (500, 0), (20_000, 3)])
def test_packing_into_a_folder_gives_the_same_scene(tmp_path, count, sh_degree):
    gaussians = cloud(count, sh_degree=sh_degree)
    pack_into(gaussians, tmp_path)
    np.testing.assert_equal(vars(PackedScene.load(tmp_path)), vars(pack(gaussians)))


def test_saving_never_overwrites(tmp_path):
    pack(cloud(10)).save(tmp_path)
    with pytest.raises(BadInput, match="exists"):
        pack(cloud(20)).save(tmp_path)
    assert PackedScene.load(tmp_path).source_count == 10


def edit_header(folder, **changes):
    header = folder / "packed.json"
    header.write_text(json.dumps(json.loads(header.read_text()) | changes))


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: (folder / "packed.json").unlink(),
        lambda folder: (folder / "packed.json").write_text("[1"),
        lambda folder: edit_header(folder, format=PackedScene.FORMAT + 1),
        lambda folder: edit_header(folder, sh_degree=3),
        lambda folder: (folder / "chunks.npy").write_bytes(b""),
        lambda folder: (f := folder / "chunks.npy").write_bytes(f.read_bytes()[:-100]),
        lambda folder: np.save(folder / "group_boxes.npy", np.zeros((2, 7, 16), np.float32)),
        lambda folder: np.save(folder / "source_index.npy", np.array([{}])),
    ],
)
def test_a_damaged_folder_is_refused(tmp_path, damage):
    pack(cloud(100)).save(tmp_path)
    damage(tmp_path)
    with pytest.raises(BadInput, match="pack it again"):
        PackedScene.load(tmp_path)


@pytest.mark.parametrize("name", ["means", "quats", "scales", "opacities", "sh"])
def test_bad_gaussians_are_named(name):
    gaussians = cloud(10)
    with pytest.raises(BadInput, match=f"gaussians.{name} must have shape"):
        pack(replace(gaussians, **{name: getattr(gaussians, name)[..., None]}))
    getattr(gaussians, name)[3] = np.nan
    with pytest.raises(BadInput, match=f"gaussians.{name} holds NaN"):
        pack(gaussians)
