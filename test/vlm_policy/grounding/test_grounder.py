"""These drive the real OWL-ViT and SigLIP, which the first run downloads."""

import numpy as np
import pytest

from episode_core.config import SeekerOptions, load_config
from episode_core.errors import BadInput
from episode_core.footprint import Footprint
from episode_core.geometry import Pose
from episode_core.region import SuccessRegion
from episode_core.resolve import find_objects
from splat_sim.world import World
from vlm_policy.grounding.detector import Detector
from vlm_policy.grounding.fusion import Instances
from vlm_policy.grounding.grounder import Grounder
from vlm_policy.grounding.vocabulary import ROOMS, THINGS
from vlm_policy.models import inference, load_pretrained


def test_it_finds_the_office_sofa_and_no_toilet():
    config = load_config()
    world, instances = World(None, config), Instances()
    floor, sofa = world.place.floor, find_objects(world.place.objects, "sofa")[0]
    xy = floor.centers(np.argwhere(SuccessRegion(floor, [sofa], 1.8, config.body).cells))
    x, y = xy[Footprint(sofa.corners).distance(xy).argmax()]
    view = world.observe(Pose(x, y, Pose(x, y).bearing_to(sofa.center[:2])))

    grounder = Grounder(config.seeker)
    assert list(ROOMS)[grounder.rooms(view.rgb).argmax()] == "living room"
    assert THINGS[grounder.resemblance("barbell").argmax()] == "dumbbell"
    instances.add(view, grounder.look(view.rgb, ["couch", "toilet"]).detections)
    best = max(instances.all, key=lambda instance: instance.belief)
    assert best.label == "couch" and best.belief > 0
    assert np.median(Footprint(sofa.corners).distance(best.points[:, :2])) < 0.1
    assert all(instance.belief < -1 for instance in instances.all if instance.label == "toilet")

    def stand_ins(label):
        return {
            t: cost for t, cost in zip(THINGS, grounder._kin(label)[1], strict=True) if cost < 9
        }

    assert stand_ins("TV cabinet") == {"tv stand": 0}
    assert stand_ins("barbell") == {"dumbbell": 1.5}
    assert stand_ins("front door") == stand_ins("sofa") == stand_ins("traffic cone") == {}


def test_a_model_of_another_kind_is_refused_by_name():
    with pytest.raises(BadInput, match=r"--detector .*siglip.* give owlvit or owlv2"):
        Grounder(SeekerOptions(detector=SeekerOptions().verifier))


def test_a_folder_without_a_model_names_its_option(tmp_path):
    with pytest.raises(BadInput, match="--detector"):
        Grounder(SeekerOptions(detector=str(tmp_path)))


def save_random_owlv2(folder):
    import transformers

    tower = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1}
    tower["num_attention_heads"] = 2
    tiny = transformers.Owlv2Config(
        text_config=tower, vision_config=tower | {"patch_size": 64}, projection_dim=32
    )
    transformers.Owlv2ForObjectDetection(tiny).save_pretrained(folder)
    name = SeekerOptions().detector
    load_pretrained(transformers.AutoTokenizer, name, "detector").save_pretrained(folder)


def test_stored_texts_are_exact_and_never_those_of_other_weights_or_words(tmp_path, monkeypatch):
    monkeypatch.setenv("SPLAT_SIM_CACHE", str(tmp_path / "cache"))
    folder = str(tmp_path / "model")
    save_random_owlv2(folder)
    first = Detector(folder, 1).texts(THINGS)
    with monkeypatch.context() as patch:
        patch.setattr(Detector, "_encode_text", pytest.fail)
        assert (Detector(folder, 1).texts(THINGS) == first).all()
    np.testing.assert_allclose(Detector(folder, 1).texts(THINGS[::-1]), first[::-1], atol=0.02)
    save_random_owlv2(folder)
    assert abs(Detector(folder, 1).texts(THINGS) - first).max() > 0.1


@pytest.mark.parametrize(("asked", "cores", "used"), [(None, 2, 2), (None, 64, 4), (6, 2, 6)])
def test_the_models_take_the_idle_cores_up_to_a_few(tmp_path, asked, cores, used):
    import torch

    save_random_owlv2(tmp_path)
    with inference(cores):
        detector, threads = Detector(str(tmp_path), asked), []
    head = detector._model.class_head.dense0
    head.register_forward_hook(lambda *_: threads.append(torch.get_num_threads()))
    detector.boxes(np.zeros((64, 64, 3), np.uint8))
    assert threads == [used]


def test_an_owlv2_folder_works_on_any_shape_of_picture_without_a_verifier(tmp_path):
    save_random_owlv2(tmp_path)
    grounder = Grounder(SeekerOptions(detector=str(tmp_path), verifier="none"))
    look = grounder.look(np.zeros((300, 100, 3), dtype=np.uint8), ["sofa " * 40])
    assert grounder.name == str(tmp_path)
    assert all(
        (found.box_px <= [100, 300, 100, 300]).all() for found in look.detections + look.hints
    )
