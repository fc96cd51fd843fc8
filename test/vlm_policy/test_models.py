import pytest
import torch
from huggingface_hub import hf_hub_download
from transformers import AutoConfig, AutoTokenizer

from episode_core.config import SeekerOptions
from episode_core.errors import BadInput
from vlm_policy.models import best_dtype, load_pretrained


class Offline:
    @staticmethod
    def from_pretrained(name, local_files_only=False):
        if name == "org/cached" and local_files_only:
            return "the model"
        raise OSError("no network\nand a page of advice")


def test_a_cached_model_needs_no_network():
    assert load_pretrained(Offline, "org/cached", "detector") == "the model"


def test_a_model_that_cannot_be_downloaded_is_one_line():
    with pytest.raises(
        BadInput, match=r"^model org/absent cannot .* --detector at a folder.*copy$"
    ):
        load_pretrained(Offline, "org/absent", "detector")


def test_a_folder_is_loaded_quietly_or_named(tmp_path, capfd):
    with pytest.raises(BadInput, match=f"--model {tmp_path} holds no usable model"):
        load_pretrained(AutoConfig, str(tmp_path), "model")
    (tmp_path / "config.json").write_text('{"model_type": "llama", "pad_token_id": 999999}')
    assert load_pretrained(AutoConfig, str(tmp_path), "model").model_type == "llama"
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("cached", [[], ["tokenizer_config.json", "vocab.json"]])
def test_a_first_or_interrupted_download_is_completed(tmp_path, cached):
    name = SeekerOptions().detector
    for file in ["config.json", *cached]:
        hf_hub_download(name, file, cache_dir=tmp_path)
    tokenizer = load_pretrained(AutoTokenizer, name, "detector", cache_dir=tmp_path)
    assert tokenizer.tokenize("water cooler") == ["water</w>", "cooler</w>"]


def test_a_folder_without_its_vocabulary_is_refused(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "owlvit"}')
    with pytest.raises(BadInput, match="its tokenizer's files are missing"):
        load_pretrained(AutoTokenizer, str(tmp_path), "detector")


@pytest.mark.parametrize(
    ("flag", "dtype"), [("avx512_bf16", torch.bfloat16), ("avx512_f", torch.float32)]
)
def test_bfloat16_only_where_it_is_native(monkeypatch, flag, dtype):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {flag: True})
    assert best_dtype() == dtype
