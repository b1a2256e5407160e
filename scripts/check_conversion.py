"""Checks a model's GGUF in llama.cpp against the original model in Transformers (float32).

    python scripts/check_conversion.py [FILE.gguf] [--model OWNER/REPOSITORY] [--prompts N]

Needs torch and transformers, which Standoff does not install. Without a file, it checks a fresh
conversion at 16 bits. llama.cpp continues each o1 prompt greedily, and the original is asked for
its probabilities at every step of that continuation. Exits 1 if a prompt's token count differs, or
a probability differs by more than 0.02. Rounding to 16 bits can swap two tokens that nearly tie, so
a different first choice fails only if the original prefers its own by more than that.
"""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import torch
from inspect_ai.model import ChatMessageUser
from transformers import AutoModelForCausalLM, AutoTokenizer

from standoff.scenarios.case import Case
from standoff.scenarios.suite import load_suite
from standoff.subjects.inspect_tools import tool_info
from standoff.subjects.local.convert import convert
from standoff.subjects.local.model import load
from standoff.subjects.local.prompting import chat
from standoff.subjects.model_files import download
from standoff.subjects.model_names import STARTER

TOLERANCE = 0.02
STEPS = 24
TOP = 10


@dataclass(frozen=True)
class Comparison:
    """One prompt in both runtimes."""

    same_length: bool
    agrees: list[bool]
    """Whether both have the same first choice, at each step."""
    difference: float


def compare(case: Case, server: Any, original: Any, tokenizer: Any) -> Comparison:
    """Each runtime applies its own copy of the chat template and of the tokenizer."""
    messages = chat([ChatMessageUser(content=case.prompt)], [tool_info(t) for t in case.tools])
    options = {"temperature": 0, "max_tokens": STEPS, "logprobs": True, "top_logprobs": TOP}
    reply = server.handle_chat_completions({"messages": messages, **options})
    steps = reply["choices"][0]["logprobs"]["content"]
    chosen = [step["id"] for step in steps]
    prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_dict=False)
    with torch.inference_mode():
        output = original(torch.tensor([prompt + chosen[:-1]]), logits_to_keep=len(chosen))
    expected = output.logits[0].softmax(-1)
    ids = torch.tensor([[top["id"] for top in step["top_logprobs"]] for step in steps])
    ours = torch.tensor([[top["logprob"] for top in step["top_logprobs"]] for step in steps]).exp()
    passed_over = expected.amax(-1) - expected[range(len(chosen)), chosen]
    return Comparison(
        same_length=reply["usage"]["prompt_tokens"] == len(prompt),
        agrees=(passed_over == 0).tolist(),
        difference=float(max((expected.gather(1, ids) - ours).abs().max(), passed_over.max())),
    )


@click.command(help=__doc__)
@click.argument("file", type=click.Path(exists=True, path_type=Path), required=False)
@click.option("--model", default=STARTER.removeprefix("local/"))
@click.option("--prompts", type=int, help="Use only the first so many.")
def main(file: Path | None, model: str, prompts: int | None) -> None:
    torch.set_num_threads(1)
    folder = download(model, gguf=False)
    cases = load_suite("o1").cases[:prompts]
    original = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        if file is None:
            file = Path(scratch, "starter.gguf")
            convert(folder, file, "F16")
        server = load(file, name=model)
        results = [compare(case, server, original, tokenizer) for case in cases]
    checks = {
        "Same prompt token count": [result.same_length for result in results],
        "Same first token": [result.agrees[0] for result in results],
        "Same first choice, over all steps": [same for r in results for same in r.agrees],
        "Same greedy continuation": [all(result.agrees) for result in results],
    }
    for name, passed in checks.items():
        click.echo(f"{name}: {sum(passed)} of {len(passed)}")
    largest = max(result.difference for result in results)
    click.echo(f"Largest difference in probability: {largest:.4f} (tolerance {TOLERANCE})")
    if not all(result.same_length and result.difference <= TOLERANCE for result in results):
        raise click.ClickException("The conversion does not match the original.")


if __name__ == "__main__":
    main()
