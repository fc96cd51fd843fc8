import pytest
import torch
import transformers

from vlm_policy.grounding import int8

TOWERS = {
    "owlvit": (transformers.OwlViTVisionModel, transformers.OwlViTVisionConfig),
    "siglip": (transformers.SiglipVisionModel, transformers.SiglipVisionConfig),
}


@pytest.mark.skipif(not int8.is_native(), reason="this processor multiplies no 8-bit integers")
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("kind", TOWERS)
def test_a_tower_in_integers_agrees_with_itself_in_floats(kind, dtype):
    torch.manual_seed(0)
    model_class, config_class = TOWERS[kind]
    sizes = {"hidden_size": 64, "intermediate_size": 96, "image_size": 64, "patch_size": 16}
    model = model_class(config_class(**sizes, num_hidden_layers=2, num_attention_heads=4)).eval()
    tower, pixels = getattr(model, "vision_model", model), torch.randn(1, 3, 64, 64)
    with torch.no_grad():
        for weight in tower.encoder.parameters():  # as made, biases are 0 and layers do little
            weight += 0.1 * torch.randn_like(weight)
        expected = tower(pixels).last_hidden_state
        int8.quantise(tower.to(dtype))
        error = tower(pixels.to(dtype)).last_hidden_state.float() - expected
    assert 0 < error.norm() / expected.norm() < 0.04
