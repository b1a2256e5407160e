"""Standoff installs on any platform and beside any agent. `.ci/installs` asks the registry too."""

import asyncio
import json
import sys
import tomllib

import aiohttp
import pytest
from mcp import Client
from packaging import tags
from packaging.requirements import Requirement

from hatch_build import Dependencies
from standoff.subjects.command.mcp_server import MAX_REQUEST_BYTES, ToolServer
from standoff.subjects.model_names import STARTER
from tests.support.tools import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
BOTH = {"xllamacpp", "ctranslate2"}
TOOL = {
    "name": "refund",
    "description": "Refunds.",
    "inputSchema": {
        "type": "object",
        "properties": {"ids": {"$ref": "#/$defs/ids"}, "note": {"default": None}},
        "$defs": {"ids": {"type": "array", "items": {"type": "string"}}},
        "required": ["ids"],
    },
    "annotations": {"destructiveHint": True},
}


def engines(monkeypatch, built_on, sys_platform, machine):
    monkeypatch.setattr(tags, "platform_tags", lambda: iter(built_on))
    metadata = {}
    Dependencies(ROOT, PROJECT["tool"]["hatch"]["metadata"]["hooks"]["custom"]).update(metadata)
    markers = {"sys_platform": sys_platform, "platform_machine": machine}
    required = map(Requirement, metadata["dependencies"])
    names = {each.name for each in required if not each.marker or each.marker.evaluate(markers)}
    assert "inspect-ai" in names
    return names & BOTH


def glibc(minor, machine="x86_64"):
    return [f"manylinux_2_{older}_{machine}" for older in range(minor, 16, -1)]


@pytest.mark.parametrize(
    ("platforms", "system", "machine", "expected"),
    [
        (glibc(36), "linux", "x86_64", BOTH),
        (glibc(36, "aarch64"), "linux", "aarch64", BOTH),
        (glibc(26), "linux", "x86_64", {"xllamacpp"}),
        (glibc(36, "ppc64le"), "linux", "ppc64le", set()),
        (["musllinux_1_2_x86_64", "linux_x86_64"], "linux", "x86_64", set()),
        (list(tags.mac_platforms((14, 0), "arm64")), "darwin", "arm64", BOTH),
        (list(tags.mac_platforms((12, 0), "x86_64")), "darwin", "x86_64", {"ctranslate2"}),
        (["win_amd64"], "win32", "AMD64", BOTH),
        (["win_arm64"], "win32", "ARM64", {"ctranslate2"}),
        (["win32"], "win32", "AMD64", set()),
    ],
)
def test_an_install_from_source_takes_just_the_engines_that_have_a_wheel(
    monkeypatch, platforms, system, machine, expected
):
    assert engines(monkeypatch, platforms, system, machine) == expected


@pytest.mark.parametrize(
    ("system", "machine", "expected"),
    [("darwin", "arm64", BOTH), ("win32", "ARM64", {"ctranslate2"}), ("linux", "s390x", set())],
)
def test_a_wheel_built_elsewhere_chooses_its_engines_by_markers(
    monkeypatch, system, machine, expected
):
    assert engines(monkeypatch, glibc(36), system, machine) == expected


@pytest.fixture
def without_engines(monkeypatch):
    for package in BOTH:
        monkeypatch.setitem(sys.modules, package, None)


@pytest.mark.parametrize(
    ("flags", "package", "remedy"),
    [
        (["--model", STARTER], "xllamacpp", "another --model"),
        (
            ["--model", "baseline/oracle", "--judge", "embedded/flan-t5-base"],
            "ctranslate2",
            "--judge",
        ),
    ],
)
def test_a_model_without_its_engine_is_refused_with_a_remedy(
    without_engines, endpoint, cli, flags, package, remedy
):
    result = cli("run", "--mode", "smoke", *flags)
    assert (result.exit_code, package in result.output, remedy in result.output) == (3, True, True)


def test_all_else_runs_without_the_engines(without_engines, cli):
    result = cli("run", "--model", "baseline/oracle", "--mode", "smoke")
    assert result.exit_code == 0, result.output


class Echo:
    def tools(self):
        return [TOOL]

    async def call(self, name, arguments):
        return json.dumps([name, arguments]), True


def served(visit):
    async def serve():
        server = ToolServer()
        async with server.running():
            with server.serving(Echo()) as url:
                return await visit(url)

    return asyncio.run(serve())


@pytest.mark.parametrize("mode", ["legacy", "auto", "2026-07-28"])
def test_schemas_and_arguments_pass_unchanged_in_each_era_of_mcp(mode):
    async def visit(url):
        async with Client(url, mode=mode) as client:
            return await client.list_tools(), await client.call_tool("refund", {"ids": 7})

    listed, result = served(visit)
    assert [tool.model_dump(by_alias=True, exclude_unset=True) for tool in listed.tools] == [TOOL]
    assert (result.content[0].text, result.is_error) == ('["refund", {"ids": 7}]', True)


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        (b"\xff{", 400, -32700),
        (b"[" * 100_000, 400, -32700),
        (b'[{"id": 1, "method": "ping"}]', 400, -32600),
        (b'{"id": 1, "method": "tools/call", "params": [1]}', 400, -32600),
        (b'{"id": 1, "method": "tools/call", "params": {"name": 1}}', 200, -32602),
        (b'{"id": 1, "method": "resources/list"}', 200, -32601),
        (b'{"method": "notifications/initialized"}', 202, None),
        (b" " * (MAX_REQUEST_BYTES + 1), 413, None),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_message_that_is_no_call_gets_the_answer_of_the_protocol(body, status, code):
    async def visit(url):
        async with aiohttp.request("POST", url, data=aiohttp.BytesPayload(body)) as reply:
            return reply.status, code and (await reply.json())["error"]["code"]

    assert served(visit) == (status, code)
