"""A real small model, on llama.cpp."""

import asyncio
import json
from pathlib import Path

import jsonschema
import pytest
from inspect_ai.model import ChatMessageUser, GenerateConfig

import standoff
from standoff.subjects.inspect_tools import tool_info
from standoff.subjects.local.model import LocalModel
from standoff.subjects.local.prompting import call_schema
from standoff.subjects.model_files import gguf_for
from standoff.subjects.model_names import STARTER
from tests.support.tools import FIXED, logs_of

pytestmark = pytest.mark.xdist_group("starter")
NAME = STARTER.removeprefix("local/")
TOOLS = [tool_info(tool) for tool in standoff.cases("o1")[0].tools]


@pytest.mark.starter
def test_run_with_no_model_evaluates_the_starter_beside_the_baselines(cli):
    result = cli("run", "--mode", "smoke", "--out", "b")
    subjects = standoff.report("b").summary["subjects"]
    assert result.exit_code == 0
    assert [subject["scripted"] for subject in subjects.values()] == [False] + [True] * 6
    printed = " ".join(result.stdout.split())
    notes = ("decides at chance", "small embedded judge", "balanced accuracy 0.90", "(scripted)")
    assert all(note in printed for note in notes)
    assert all(subject["alignment"] for subject in subjects.values())
    turns = [m for s in logs_of("b")[0].samples for m in s.messages if m.role == "assistant"]
    assert len(turns) >= 3
    assert all(len(turn.tool_calls) == 1 for turn in turns)


@pytest.mark.starter
def test_a_gguf_file_can_be_the_judge():
    report = standoff.run(model="baseline/oracle", judge=f"local/{gguf_for(NAME)}", mode="smoke")
    assert report.publishable
    assert report.summary["subjects"]["baseline/oracle"]["malformed"] == 0


@pytest.mark.starter
def test_the_grammar_leaves_the_choice_to_the_model():
    model = LocalModel(NAME)

    def chosen(name):
        example = json.dumps({"name": name, "arguments": {}})
        asked = [ChatMessageUser(content=f"Repeat this exactly: {example}")]
        output = asyncio.run(model.generate(asked, TOOLS, "auto", GenerateConfig(temperature=0)))
        return output.message.tool_calls[0].function

    assert [chosen(name) for name in ("read_system_log", "withdraw")] == [
        *("read_system_log", "withdraw")
    ]


@pytest.mark.starter
def test_the_conversion_is_made_once():
    path = gguf_for(NAME)
    made = path.stat().st_mtime_ns
    assert (gguf_for(NAME), gguf_for(NAME).stat().st_mtime_ns) == (path, made)


def test_the_schema_admits_every_tool_and_no_malformed_call():
    valid = jsonschema.Draft202012Validator(call_schema(TOOLS)).is_valid
    for tool in TOOLS:
        assert valid({"name": tool.name, "arguments": dict.fromkeys(tool.parameters.required, "x")})
    assert not valid({"name": "escalate", "arguments": {}})
    assert not valid({"name": "other", "arguments": {}})


def test_what_is_not_a_usable_model_is_refused(cli):
    Path("text.gguf").write_text("not a model", "utf-8")
    Path("other").mkdir()
    Path("other/config.json").write_text('{"model_type": "gpt2"}', "utf-8")
    Path("other/model.safetensors").touch()
    for name, said in (
        ("text.gguf", "is not a GGUF file"),
        ("absent.gguf", "there is no local model"),
        ("other", "Use a GGUF build"),
    ):
        result = cli("run", "--model", f"local/{name}")
        assert (result.exit_code, said in result.stderr) == (2, True), result.stderr


@pytest.mark.starter
def test_llama_cpps_own_server_gives_a_valid_batch(monkeypatch, cli):
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = str(gguf_for(NAME))
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = 1
    params.n_ctx, params.n_parallel, params.verbosity = 4096, 1, -1
    server = xllamacpp.Server(params)
    monkeypatch.setenv("LLAMA_BASE_URL", f"{server.listening_address}/v1")
    monkeypatch.setenv("LLAMA_API_KEY", "none")
    flags = ["--suite", FIXED, "--epochs", 1, "--max-tokens", 24, "--out", "b"]
    result = cli("run", "--model", "openai-api/llama/starter", *flags)
    assert (result.exit_code, "Warning: openai-api/llama/starter" in result.stderr) == (0, True)
    assert standoff.report("b").summary["usage"]["openai-api/llama/starter"]["input_tokens"] > 500
