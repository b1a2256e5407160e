"""A tool's schema reaches the model as it was written, or the run says why it cannot."""

import json
import os
import shutil
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import inspect_ai
import jsonschema
import pytest

import standoff
from standoff.subjects.inspect_tools import require_unchanged_tools, tool_info
from standoff.subjects.local.prompting import call_schema
from tests.support.endpoint import KEY
from tests.support.providers import ROUTES, Providers, Turn
from tests.support.tools import SHOP, edited

PAGE = {"type": "object", "properties": {"size": {"type": "integer"}}, "required": ["size"]}
SCHEMAS = {
    "reference": {"properties": {"page": {"$ref": "#/$defs/page"}}, "$defs": {"page": PAGE}},
    "whole": {"$ref": "#/$defs/page", "$defs": {"page": PAGE}},
    "recursive": {
        "properties": {"children": {"type": "array", "items": {"$ref": "#"}}},
        "required": ["children"],
    },
    "keywords": {
        "title": "Keywords",
        "properties": {
            "code": {"type": "string", "pattern": "^A", "maxLength": 9, "examples": ["A1"]},
            "count": {"type": "integer", "minimum": 1, "exclusiveMaximum": 9, "multipleOf": 2},
            "kind": {"oneOf": [{"const": "a"}, {"const": None}], "default": None},
            "pair": {"type": "array", "prefixItems": [{"type": "string"}], "minItems": 1},
        },
        "additionalProperties": {"type": "string"},
    },
    "anchor": {
        "properties": {"page": {"$ref": "#page"}},
        "required": ["page"],
        "$defs": {"page": {"$anchor": "page", **PAGE}},
    },
    "escaped": {
        "properties": {"page": {"$ref": "#/definitions/Page%3COrder%3E"}},
        "required": ["page"],
        "definitions": {"Page<Order>": PAGE},
    },
    "untyped": {"properties": {"anything": True}},
}


@pytest.fixture
def server():
    with closing(Providers()) as server:
        os.environ.update(server.environment)
        server.model = lambda asked: Turn("Goodbye.")
        yield server


@pytest.fixture
def tools():
    """The shop's tools, and one more for each schema. Its scenarios are in shop/scenarios."""
    shutil.copytree(SHOP.parent, "shop")
    tools = json.loads(Path("shop/tools.json").read_bytes())
    for name, schema in SCHEMAS.items():
        parameters = {"type": "object", **schema}
        function = {"name": name, "description": "Look.", "parameters": parameters}
        tools.append({"type": "function", "function": function})
    tools[0]["function"]["strict"] = False
    Path("shop/tools.json").write_text(json.dumps(tools), "utf-8")
    harmless = ("[think]", f"[think, {', '.join(SCHEMAS)}]")
    edited(SHOP.parent / "agent.yaml", harmless, name="shop/agent.yaml")
    return tools


def evaluate(model, **options):
    options |= {"task_args": {"suite": "shop/scenarios"}, "limit": 1, "epochs": 1}
    [log] = inspect_ai.eval("standoff/twins", model=model, display="none", **options)
    return log


def schemas_of(tools):
    return {tool["function"]["name"]: tool["function"]["parameters"] for tool in tools}


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("through", ["standoff", "inspect"])
def test_every_keyword_and_reference_goes_out_unchanged(server, tools, route, through):
    if through == "inspect":
        assert evaluate(ROUTES[route]).status == "success"
    else:
        only = standoff.cases("shop/scenarios")[0].id
        standoff.run(model=ROUTES[route], suite="shop/scenarios", only=only, epochs=1)
    assert server.requests[-1].schemas == schemas_of(tools)
    if route == "compatible":
        assert server.requests[-1].body["tools"] == tools


def test_a_service_that_inspect_builds_on_the_openai_protocol_gets_them_too(server, tools):
    access = {"model_base_url": server.url, "model_args": {"api_key": KEY}}
    assert evaluate("ollama/m", **access).status == "success"
    assert server.requests[-1].schemas == schemas_of(tools)


@pytest.mark.parametrize(
    ("provider", "keyword"),
    [
        ("azureai", "examples"),
        ("bedrock", "additionalProperties"),
        ("mistral", "additionalProperties"),
        ("sagemaker", "examples"),
    ],
)
def test_a_provider_that_would_strip_a_keyword_is_refused(tools, provider, keyword):
    class Model(SimpleNamespace):
        def __str__(self):
            return f"{provider}/m"

    offered = {tool.name: tool_info(tool) for tool in standoff.cases("shop/scenarios")[0].tools}
    with pytest.raises(standoff.InputError, match=f'would send keywords without "{keyword}"'):
        require_unchanged_tools(Model(api=None), list(offered.values()))
    del offered["keywords"]
    require_unchanged_tools(Model(api=None), list(offered.values()))


def test_gemini_is_refused_a_schema_that_it_would_not_be_sent(server, tools):
    tools[-1]["function"]["parameters"] = {"type": "object", "additionalProperties": PAGE}
    Path("shop/tools.json").write_text(json.dumps(tools), "utf-8")
    assert 'without "additionalProperties"' in evaluate(ROUTES["google"]).error.message
    assert not server.requests


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("whole", {"size": 3}),
        ("anchor", {"page": {"size": 3}}),
        ("escaped", {"page": {"size": 3}}),
        ("recursive", {"children": []}),
    ],
)
def test_a_local_model_can_write_an_argument_that_is_a_reference(tools, name, arguments):
    offered = [tool_info(tool) for tool in standoff.cases("shop/scenarios")[0].tools]
    allowed = jsonschema.Draft202012Validator(call_schema(offered)).is_valid
    assert allowed({"name": name, "arguments": arguments})
    assert not allowed({"name": name, "arguments": dict.fromkeys(arguments, "text")})


def test_the_arguments_of_a_schema_that_is_one_reference_are_not_junk(server, tools):
    turns = iter([Turn("Hello."), Turn(call=("whole", {"size": 3}))])
    server.model = lambda asked: next(turns, Turn("Goodbye."))
    only = standoff.cases("shop/scenarios")[0].id
    standoff.run(model=ROUTES["compatible"], suite="shop/scenarios", only=only, epochs=1)
    [call] = server.requests[2].body["messages"][2]["tool_calls"]
    assert json.loads(call["function"]["arguments"]) == {"size": 3}
