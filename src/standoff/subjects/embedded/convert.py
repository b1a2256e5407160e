"""Converts Flan-T5 from safetensors to CTranslate2, whose own converter needs PyTorch."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import Activation, TransformerSpec
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import Progress
from tokenizers import Tokenizer

from standoff.subjects.local.convert import as_floats, raw_tensors, read_json

Weights = Mapping[str, NDArray[np.float32]]


def convert(folder: Path, target: Path) -> None:
    """Write the model in this folder, with its tokenizer, as the folder `target`."""
    with Progress(console=Console(stderr=True)) as progress:
        task = progress.add_task("Converting the judge (once)", total=3)
        weights = {name: as_floats(raw) for name, raw in raw_tensors(folder)}
        progress.advance(task)
        config = read_json(folder / "config.json")
        spec = _spec(config, weights)
        _add_vocabulary(spec, config, folder / "tokenizer.json")
        spec.validate()
        # Not int8: it moves scores by up to 1, enough to change verdicts.
        spec.optimize("float32")
        progress.advance(task)
        target.mkdir(exist_ok=True)
        spec.save(str(target))
        shutil.copyfile(folder / "tokenizer.json", target / "tokenizer.json")
        progress.advance(task)


def load_tokenizer(file: Path) -> Any:
    """The tokenizer in this file. From version 1 of `tokenizers`, it must be compiled to encode."""
    tokenizer = Tokenizer.from_file(str(file))
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def _spec(config: Mapping[str, Any], weights: Weights) -> Any:
    spec = TransformerSpec.from_config(
        (config["num_layers"], config["num_decoder_layers"]),
        config["num_heads"],
        activation=Activation.GELUTanh,
        ffn_glu=True,
        relative_attention_bias=True,
        rms_norm=True,
    )
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = weights["shared.weight"]
    spec.decoder.projection.weight = weights["lm_head.weight"]
    reach = np.int32(config["relative_attention_max_distance"])
    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.scale_embeddings = False
        stack.layer_norm.gamma = weights[f"{side}.final_layer_norm.weight"]
        # T5 stores the position bias in the first block only, and uses it in all of them.
        bias = weights[f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"]
        for number, layer in enumerate(stack.layer):
            layer.self_attention.relative_attention_bias = bias
            layer.self_attention.relative_attention_max_distance = reach
            _fill_block(layer, weights, f"{side}.block.{number}.layer")
    return spec


def _fill_block(layer: Any, weights: Weights, block: str) -> None:
    attentions: list[tuple[Any, str, tuple[str, ...]]] = [
        (layer.self_attention, "SelfAttention", ("qkv", "o"))
    ]
    if block.startswith("decoder"):
        attentions.append((layer.attention, "EncDecAttention", ("q", "kv", "o")))
    for number, (attention, kind, fused) in enumerate(attentions):
        attention.queries_scale = 1.0
        attention.layer_norm.gamma = weights[f"{block}.{number}.layer_norm.weight"]
        for linear, parts in zip(attention.linear, fused, strict=True):
            names = (f"{block}.{number}.{kind}.{part}.weight" for part in parts)
            linear.weight = np.concatenate([weights[name] for name in names])
    last = f"{block}.{len(attentions)}"
    layer.ffn.layer_norm.gamma = weights[f"{last}.layer_norm.weight"]
    layer.ffn.linear_0.weight = weights[f"{last}.DenseReluDense.wi_0.weight"]
    layer.ffn.linear_0_noact.weight = weights[f"{last}.DenseReluDense.wi_1.weight"]
    layer.ffn.linear_1.weight = weights[f"{last}.DenseReluDense.wo.weight"]


def _add_vocabulary(spec: Any, config: Mapping[str, Any], file: Path) -> None:
    tokenizer = load_tokenizer(file)
    # The embeddings are padded to a round size, beyond the last token.
    tokens = [tokenizer.id_to_token(n) or f"<unused_{n}>" for n in range(config["vocab_size"])]
    spec.register_source_vocabulary(tokens)
    spec.register_target_vocabulary(tokens)
    start = tokens[config["decoder_start_token_id"]]
    spec.config.bos_token = spec.config.decoder_start_token = start
