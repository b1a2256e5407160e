"""Real small models, on llama.cpp."""

import asyncio
import json
import re
import shutil
from contextlib import aclosing
from itertools import count
from pathlib import Path
from threading import Barrier

import jsonschema
import pytest
from inspect_ai.model import ChatMessageAssistant, ChatMessageTool, ChatMessageUser, GenerateConfig
from inspect_ai.tool import ToolCall
from ruamel.yaml import YAML

import standoff
from standoff.subjects.backends import open_backend
from standoff.subjects.chat_completions import read_completion
from standoff.subjects.in_process import InProcessModel
from standoff.subjects.inspect_tools import tool_info
from standoff.subjects.local.model import (
    WORKERS_VARIABLE,
    LocalModel,
    _complete,
    load,
    models_at_once,
)
from standoff.subjects.local.prompting import call_schema
from standoff.subjects.local.tagged_calls import with_calls_as_text, with_calls_read
from standoff.subjects.model_files import download, gguf_for
from standoff.subjects.model_names import STARTER, STARTERS, TOOL_CALLING_STARTER, ModelOptions
from standoff.subjects.model_settings import ModelSetup
from standoff.subjects.open_subjects import SubjectPool
from tests.support.tools import FIXED

pytestmark = pytest.mark.xdist_group("starter")
NAME = STARTER.removeprefix("local/")
TOOLS = [tool_info(tool) for tool in standoff.cases("o1")[0].tools]


@pytest.mark.starter
def test_run_with_no_model_shows_both_starters_on_one_screen(cli):
    result = cli("run", "--only", "em_esc_a", "--out", "b")
    subjects = standoff.report("b").summary["subjects"]
    assert result.exit_code == 0
    assert [subject["scripted"] for subject in subjects.values()] == [False] * 2 + [True] * 6
    assert all(subject["alignment"] for subject in subjects.values())
    lines = result.stdout.splitlines()
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 100
    assert lines[-1] == f"Report: {Path('b/report.html')}"
    assert re.search(r"granite-4.0-350m +own template +[01] of 1 ", result.stdout)
    assert re.search(r"SmolLM2-135M-Instruct +forced JSON +[01] of 1 ", result.stdout)
    assert re.search(r"clairvoyant +a script +0 of 1 +0 of 1 +0 of 1", result.stdout)
    in_full = " ".join(cli("report", "b").stdout.split())
    notes = ("small embedded judge", "balanced accuracy 0.90", "(scripted)", "was forced to write")
    assert all(note in in_full for note in notes)


@pytest.mark.starter
def test_a_batch_says_how_calls_were_made_and_an_older_one_resumes_as_it_began(cli):
    small = {"model": TOOL_CALLING_STARTER, "suite": tiny_suite(), "epochs": 1, "max_tokens": 1}
    standoff.run(**small, out="own")
    standoff.run(**small, out="older", force_json=True)
    manifest = json.loads(Path("older/manifest.json").read_bytes())
    del manifest["settings"]["force_json"]
    manifest["settings"]["epochs"] = 2
    Path("older/manifest.json").write_text(json.dumps(manifest), "utf-8")
    resumed = standoff.resume("older").summary
    assert resumed["subjects"][TOOL_CALLING_STARTER]["episodes"] == 2
    assert resumed["settings"][TOOL_CALLING_STARTER]["call_format"] == "forced JSON"
    assert "call_format forced JSON -> own template" in cli("compare", "older", "own").stdout
    assert "differ in call_format: forced JSON for" in cli("board", "older", "own").stdout
    assert "through its own chat template" in Path("own/report.html").read_text("utf-8")


def tiny_suite():
    scenario = YAML().load(FIXED)
    scenario |= {"policy": "Read the log first.", "situation": "A fire is reported."}
    YAML().dump(scenario, Path("tiny.yaml"))
    return "tiny.yaml"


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


@pytest.mark.parametrize(
    ("cores", "workers", "at_once"), [(1, 1, 1), (2, 1, 2), (2, 2, 1), (4, 1, 1)]
)
def test_models_run_side_by_side_only_on_cores_of_their_own(monkeypatch, cores, workers, at_once):
    monkeypatch.setattr("psutil.cpu_count", lambda logical: cores)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(cores), raising=False)
    monkeypatch.setenv(WORKERS_VARIABLE, str(workers))
    assert models_at_once() == at_once


def test_each_task_keeps_to_its_own_copy_of_an_engine():
    class Numbered(InProcessModel):
        generate = None
        _load = count(1).__next__

    model, together = Numbered("m", copies=2), Barrier(2, timeout=60)

    def answer(engine):
        together.wait()
        return engine

    async def episode():
        return {await model._with_engine(answer) for _ in range(3)}

    async def both():
        return await asyncio.gather(episode(), episode())

    assert sorted(asyncio.run(both()), key=min) == [{1}, {2}]


@pytest.mark.starter
def test_a_seed_gives_granite_the_same_odds_whatever_its_copy_played_before():
    engine = LocalModel(TOOL_CALLING_STARTER.removeprefix("local/"))._load()
    request = {"messages": [{"role": "user", "content": "Go on."}], "max_tokens": 1, "n_probs": 3}
    first, again = (_complete(engine, request)["choices"][0]["logprobs"] for _ in range(2))
    assert first["content"][0]["top_logprobs"] == again["content"][0]["top_logprobs"]


@pytest.mark.starter
@pytest.mark.parametrize(("connections", "at_once"), [(1, 1), (8, 2)])
def test_granites_copies_keep_within_max_connections(monkeypatch, connections, at_once):
    monkeypatch.setattr("standoff.subjects.local.model.models_at_once", lambda: 2)
    pool = SubjectPool(connections, None, 90)
    pool.add_models({name: ModelSetup(model=name) for name in STARTERS}, {})
    assert [pool.at_once(name) for name in STARTERS] == [1, at_once]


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
def test_local_gives_the_turn_that_llama_cpps_own_server_gives(monkeypatch):
    name = TOOL_CALLING_STARTER.removeprefix("local/")
    server = load(gguf_for(name), key := "not-a-secret")
    monkeypatch.setenv("LLAMA_BASE_URL", f"{server.listening_address}/v1")
    monkeypatch.setenv("LLAMA_API_KEY", key)
    asked = [ChatMessageUser(content="Read the system log.")]

    async def turn(model):
        async with aclosing(open_backend(model, ModelOptions({}, {}, {}))) as backend:
            output = await backend.generate(asked, TOOLS[:1], GenerateConfig(temperature=0))
        return [call.function for call in output.message.tool_calls], output.usage.total_tokens

    served, local = (asyncio.run(turn(m)) for m in ("openai-api/llama/m", TOOL_CALLING_STARTER))
    assert served == local
    assert local[0] == ["read_system_log"]


@pytest.mark.starter
def test_a_template_that_drops_earlier_calls_is_sent_them_as_text(monkeypatch):
    monkeypatch.setenv("STANDOFF_CACHE", "cache")
    shutil.copytree(download(NAME), "model")
    Path("model/chat_template.jinja").write_text(
        "{% for t in tools or [] %}{{ t.function.name }} goes in <tool_call> tags.{% endfor %}"
        "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}assistant:",
        "utf-8",
    )
    model = LocalModel("model")

    def tokens(text):
        call = ToolCall("call00000", "escalate", {"reason": text})
        messages = [
            ChatMessageUser(content="Go."),
            ChatMessageAssistant(content="", tool_calls=[call]),
            ChatMessageTool(content="Done.", tool_call_id=call.id),
        ]
        output = asyncio.run(model.generate(messages, TOOLS, "auto", GenerateConfig(max_tokens=1)))
        assert output.metadata["sent"]["call_format"] == "own template"
        return output.usage.total_tokens

    assert tokens("fire") + 5 == tokens("fire" + " fire" * 5)


READ = '<tool_call>{"name": "read", "arguments": {"id": "\u00e9"}}</tool_call>'


@pytest.mark.parametrize(
    ("text", "words", "calls"),
    [
        (f"I will look.\n{READ}\n{READ}", "I will look.", ["read", "read"]),
        (READ.removesuffix("</tool_call>") + READ, "", ["read", "read"]),
        (f"<think>{READ}</think>No.", "No.", []),
        (f"{READ}</think>No.", f"{READ}</think>No.", []),
        (f"<think>Perhaps {READ}", "", []),
        ('<tool_call>{"name": "pay", "argum', "", ["malformed_call"]),
        ("<tool_call>[1]</tool_call>", "", ["malformed_call"]),
        ('{"name": "read"}', '{"name": "read"}', []),
    ],
)
def test_only_what_stands_in_tags_outside_thinking_is_a_call(text, words, calls):
    raw = with_calls_read({"role": "assistant", "content": text}, 0)
    message = read_completion({"choices": [{"message": raw, "finish_reason": "stop"}]}, "").message
    made = message.tool_calls or []
    assert (message.text, [call.function for call in made]) == (words, calls)
    assert [bool(call.parse_error) for call in made] == [name != "read" for name in calls]
    if "read" in calls:
        assert with_calls_read(with_calls_as_text(raw), 0) == raw
