"""Converts a few known kinds of model from safetensors to GGUF, which their publishers lack.

Anything else is refused, since a wrong guess at a tokenizer or at rotary scaling would give a
fluent but different model.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import gguf
import numpy as np
import safetensors
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import track

from standoff.errors import InputError, Place


class _Kind(NamedTuple):
    """What llama.cpp calls a kind of model and its way of splitting text."""

    architecture: str
    splitter: str
    first_step: str
    """The step of its tokenizer that comes before `ByteLevel`."""
    storage: str
    vocabulary: int | None = None
    """Its size, where the steps alone do not tell one tokenizer from another."""


_KINDS = {
    "llama": _Kind("llama", "smollm", "Digits", "F16"),
    "smollm3": _Kind("smollm3", "smaug-bpe", "Split", "Q8_0", 128_256),
    "granitemoehybrid": _Kind("granite", "dbrx", "Split", "F16", 100_352),
}


def convert(folder: Path, target: Path, stored_as: str | None = None) -> None:
    """Write the model in this folder as GGUF, with numbers as its kind has them or as given."""
    config, tokenizer = (read_json(folder / f"{name}.json") for name in ("config", "tokenizer"))
    kind, template = _kind_of(config, tokenizer), _chat_template(folder)
    if not kind or not isinstance(template, str):
        raise InputError(
            "has no GGUF file, and only SmolLM and dense Granite 4 models can be converted here.",
            "Use a GGUF build of this model, or convert it with llama.cpp's own script.",
            Place(str(folder)),
        )
    storage = gguf.GGMLQuantizationType[stored_as or kind.storage]
    writer = gguf.GGUFWriter(target, kind.architecture)
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{storage.name}"])
    _describe_model(writer, config)
    _describe_tokenizer(writer, config, tokenizer, kind)
    writer.add_chat_template(template)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in _weights(folder, config):
        name = names.get_name(name, try_suffixes=(".weight",)) or name
        if weights.ndim == 1:
            writer.add_tensor(name, weights)
        else:
            writer.add_tensor(name, gguf.quantize(weights, storage), raw_dtype=storage)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _kind_of(config: dict[str, Any], tokenizer: dict[str, Any]) -> _Kind | None:
    kind = _KINDS.get(config.get("model_type", ""))
    steps = (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])
    is_known = (
        kind
        and [step["type"] for step in steps] == [kind.first_step, "ByteLevel"]
        and kind.vocabulary in (None, config.get("vocab_size"))
        and "rope_theta" in config
        and not (config.get("rope_scaling") or config.get("num_local_experts"))
        and config.get("position_embedding_type", "rope") == "rope"
        and set(config.get("layer_types") or ()) <= {"attention", "full_attention"}
    )
    return kind if is_known else None


def _chat_template(folder: Path) -> object:
    if (file := folder / "chat_template.jinja").exists():
        return file.read_text("utf-8")
    return read_json(folder / "tokenizer_config.json").get("chat_template")


def _weights(folder: Path, config: dict[str, Any]) -> Iterator[tuple[str, NDArray[np.float32]]]:
    """Each tensor in Llama's layout, as llama.cpp wants it."""
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    tensors = list(raw_tensors(folder))
    for name, raw in track(tensors, "Converting to GGUF (once)", console=Console(stderr=True)):
        weights = as_floats(raw)
        if count := heads.get(name.split(".")[-2]):
            # Transformers rotates the two halves of a head; llama.cpp rotates neighbouring pairs.
            halves = weights.reshape(count, 2, -1, weights.shape[-1])
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        if "shared_mlp.input_linear" in name:  # Granite keeps two of Llama's matrices in one.
            for part, half in zip(("gate", "up"), np.split(weights, 2), strict=True):
                yield name.replace("shared_mlp.input_linear", f"mlp.{part}_proj"), half
        else:
            yield name.replace("shared_mlp.output_linear", "mlp.down_proj"), weights


def _describe_model(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(
        config.get("shared_intermediate_size") or config["intermediate_size"]
    )
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    if "logits_scaling" in config:
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def _describe_tokenizer(
    writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any], kind: _Kind
) -> None:
    tokens = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    tokens |= {added["id"]: added["content"] for added in tokenizer["added_tokens"]}
    types = {
        added["id"]: gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        for added in tokenizer["added_tokens"]
    }
    numbers = range(config["vocab_size"])
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(kind.splitter)
    writer.add_token_list([tokens.get(number, f"[PAD{number}]") for number in numbers])
    writer.add_token_types([types.get(number, gguf.TokenType.NORMAL) for number in numbers])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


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
