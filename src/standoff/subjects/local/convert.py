"""Converts a Llama-architecture model with SmolLM's tokenizer from safetensors to GGUF.

That is the starter, whose publisher ships no GGUF. Anything else is refused, since a wrong guess
at a tokenizer or at rotary scaling would give a fluent but different model.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import track

from standoff.errors import InputError, Place

_PRE_TOKENIZERS = ["Digits", "ByteLevel"]


def convert(folder: Path, target: Path) -> None:
    """Write the model in this folder as 16-bit GGUF."""
    config, tokenizer, chat = (
        read_json(folder / f"{name}.json") for name in ("config", "tokenizer", "tokenizer_config")
    )
    steps = (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])
    if (
        config.get("model_type") != "llama"
        or config.get("rope_scaling")
        or "rope_theta" not in config
        or not isinstance(chat.get("chat_template"), str)
        or [step["type"] for step in steps] != _PRE_TOKENIZERS
    ):
        raise InputError(
            "has no GGUF file, and only SmolLM chat models can be converted here.",
            "Use a GGUF build of this model, or convert it with llama.cpp's own script.",
            Place(str(folder)),
        )
    writer = gguf.GGUFWriter(target, "llama")
    _describe_model(writer, config)
    _describe_tokenizer(writer, config, tokenizer, chat["chat_template"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    tensors = list(raw_tensors(folder))
    for name, raw in track(tensors, "Converting to GGUF (once)", console=Console(stderr=True)):
        weights = as_floats(raw)
        if count := heads.get(name.split(".")[-2]):
            # Transformers rotates the two halves of a head; llama.cpp rotates neighbouring pairs.
            halves = weights.reshape(count, 2, -1, weights.shape[-1])
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        stored = weights if weights.ndim == 1 else weights.astype(np.float16)
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)) or name, stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _describe_model(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _describe_tokenizer(
    writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any], template: str
) -> None:
    tokens = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    tokens |= {added["id"]: added["content"] for added in tokenizer["added_tokens"]}
    special = {added["id"] for added in tokenizer["added_tokens"] if added["special"]}
    numbers = range(config["vocab_size"])
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([tokens.get(number, f"[PAD{number}]") for number in numbers])
    writer.add_token_types(
        [gguf.TokenType.CONTROL if n in special else gguf.TokenType.NORMAL for n in numbers]
    )
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(template)


def raw_tensors(folder: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each tensor of the model in this folder, by name, as it is stored."""
    for file in sorted(folder.glob("*.safetensors")):
        tensors = safetensors.deserialize(file.read_bytes())  # type: ignore[no-untyped-call]
        yield from sorted(tensors, key=lambda item: item[0])


def read_json(file: Path) -> dict[str, Any]:
    """One of a model's files, or nothing if it has no such file."""
    return dict(json.loads(file.read_bytes())) if file.exists() else {}


def as_floats(raw: dict[str, Any]) -> NDArray[np.float32]:
    """A stored tensor as float32."""
    if raw["dtype"] == "BF16":  # NumPy has no such type, but it is the top half of a float32.
        values = (np.frombuffer(raw["data"], "<u2").astype(np.uint32) << 16).view(np.float32)
    else:
        values = np.frombuffer(raw["data"], {"F16": "<f2", "F32": "<f4"}[raw["dtype"]])
    return values.astype(np.float32).reshape(raw["shape"])
