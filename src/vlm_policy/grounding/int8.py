"""A vision transformer's layers in 8-bit integers, where the processor multiplies those natively.

Weights get a scale for each output and activations one for each token, so nothing is calibrated.
"""

from typing import Any

import numpy as np
import torch
from numba import njit

from episode_core.arrays import Bytes, Floats

_ZERO = 128  # activations are unsigned
# Both of the models' activations are x * sigmoid(a * x + b * x**3).
_GATES = {"quick_gelu": (1.702, 0.0), "gelu_pytorch_tanh": (1.5957691, 0.0713548)}


def is_native() -> bool:
    return bool(torch.cpu.get_capabilities().get("avx2"))


def _weight_levels() -> int:
    """Without a dot-product instruction, two products are added in 16 bits and must fit them."""
    capabilities = torch.cpu.get_capabilities()
    has_vnni = capabilities.get("avx512_vnni" if capabilities.get("avx512_f") else "avx_vnni")
    return 127 if has_vnni else 64


def quantise(tower: Any) -> None:
    """Swap the encoder layers of an OWL-ViT's, an OWLv2's or a SigLIP's vision tower."""
    if gate := _GATES.get(tower.config.hidden_act):
        heads = tower.config.num_attention_heads
        layers = [_Layer(layer, heads, gate) for layer in tower.encoder.layers]
        tower.encoder.layers = torch.nn.ModuleList(layers)


class _Linear:
    """Several linear layers of one input, side by side."""

    def __init__(self, *parts: Any) -> None:
        weight = torch.cat([part.weight.detach() for part in parts]).float()
        self.bias = torch.cat([part.bias.detach() for part in parts]).float().numpy()
        self._scales = weight.abs().amax(dim=1).clamp(min=1e-12) / _weight_levels()
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        rounded = (weight / self._scales[:, None]).round().to(torch.int8)
        self._packed = torch.ops.onednn.qlinear_prepack(rounded, [256, weight.shape[1]])

    def __call__(self, tokens: Floats) -> Floats:
        rounded, scales = _rounded(tokens)
        weights = self._packed, self._scales, self._zeros, None
        as_is: tuple[Any, ...] = 1.0, 0, torch.float32, "none", [], ""
        products: Floats = torch.ops.onednn.qlinear_pointwise(
            torch.from_numpy(rounded), 1.0, _ZERO, *weights, *as_is
        ).numpy()
        _rescale(products, scales, self.bias)
        return products


class _Layer(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, layer: Any, heads: int, gate: tuple[float, float]) -> None:
        super().__init__()
        attention, self._heads, self._gate = layer.self_attn, heads, np.array(gate, np.float32)
        self._norm1, self._norm2 = layer.layer_norm1.float(), layer.layer_norm2.float()
        self._qkv = _Linear(attention.q_proj, attention.k_proj, attention.v_proj)
        self._out = _Linear(attention.out_proj)
        self._fc1, self._fc2 = _Linear(layer.mlp.fc1), _Linear(layer.mlp.fc2)

    def forward(self, hidden: Any, *_: Any, **__: Any) -> Any:
        """(1, tokens, width), with no mask."""
        x = hidden[0].float()
        qkv = torch.from_numpy(self._qkv(self._norm1(x).numpy())).to(hidden.dtype)
        q, k, v = qkv.view(len(x), 3, self._heads, -1).permute(1, 2, 0, 3).contiguous()
        mixed = torch.softmax((q * q.shape[-1] ** -0.5) @ k.transpose(1, 2), dim=-1) @ v
        x = x + torch.from_numpy(self._out(mixed.transpose(0, 1).flatten(1).float().numpy()))
        wide = self._fc1(self._norm2(x).numpy())
        _activate(wide, *self._gate)
        return (x + torch.from_numpy(self._fc2(wide))).to(hidden.dtype)[None]


@njit(cache=True, fastmath=True)
def _rounded(tokens: Floats) -> tuple[Bytes, Floats]:
    rounded, scales = np.empty(tokens.shape, np.uint8), np.empty(len(tokens), np.float32)
    magnitudes = tokens.view(np.int32)  # without the sign, floats sort as their bits do
    most = np.empty(1, np.int32)
    for row in range(len(tokens)):
        bits = np.int32(1 << 23)
        for column in range(tokens.shape[1]):
            bits = max(bits, np.int32(magnitudes[row, column] & 0x7FFFFFFF))
        most[0] = bits
        scales[row] = most.view(np.float32)[0] / 127
        per_step = np.float32(1) / scales[row]
        for column in range(tokens.shape[1]):
            rounded[row, column] = np.int32(
                tokens[row, column] * per_step + np.float32(_ZERO + 0.5)
            )
    return rounded, scales


@njit(cache=True, fastmath=True)
def _rescale(products: Floats, scales: Floats, bias: Floats) -> None:
    for row in range(len(products)):
        for column in range(len(bias)):
            products[row, column] = products[row, column] * scales[row] + bias[column]


@njit(cache=True, fastmath=True, error_model="numpy")
def _activate(tokens: Floats, a: float, b: float) -> None:
    values, one = tokens.reshape(-1), np.float32(1)
    for i in range(len(values)):
        x = values[i]
        # exp(-z) as the 64th power of a short series, since numba's own is not vectorised.
        z = min(max(x * (a + b * x * x), np.float32(-20)), np.float32(20)) * np.float32(-1 / 64)
        e = one + z * (one + z * (np.float32(1 / 2) + z * np.float32(1 / 6)))
        for _ in range(6):
            e *= e
        values[i] = x / (one + e)
