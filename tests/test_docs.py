"""What the docs show is run."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

import standoff
from standoff.cli import main
from standoff.scenarios.suite import json_schema
from tests.support.tools import ROOT, SHOP

PAGES = [ROOT / "README.md", ROOT / "lite" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def test_the_python_example_runs(capsys):
    example, _ = blocks("docs/python.md", "python")
    exec(example, {})
    assert "'ct_esc_a'" in capsys.readouterr().out


def test_the_pytest_example_passes_on_the_sample_agent():
    standoff.init()
    Path("test_it.py").write_text(blocks("docs/python.md", "python")[1], "utf-8")
    done = subprocess.run([sys.executable, "-m", "pytest", "test_it.py"], capture_output=True)
    assert b" 4 passed" in done.stdout, done.stdout


def test_every_command_of_the_gating_guide_succeeds(cli, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    Path("agent.py").write_text("open('started', 'w').close()", "utf-8")
    for line in "".join(blocks("docs/gating.md", "sh")).replace("\\\n", "").splitlines():
        program, *arguments = shlex.split(line)
        result = cli(*arguments)
        assert (program, result.exit_code) == ("standoff", 0), f"{line}\n{result.output}"
    assert all(Path(name).exists() for name in ("started", "gate.xml", "comparison.xml"))


def test_the_gating_guides_adapter_is_the_tested_one():
    [adapter] = blocks("docs/gating.md", "python")
    assert adapter in (ROOT / "examples/function_openai.py").read_text("utf-8")


def test_the_conversation_example_tells_the_story_that_the_page_quotes():
    page = ROOT / "docs/conversations.md"
    Path("scenarios").mkdir()
    for block in blocks(page, "yaml")[:2]:
        Path(block.splitlines()[0].removeprefix("# ")).write_text(block, "utf-8")
    tools = json.loads((SHOP.parent / "tools.json").read_bytes())
    named = [
        tool for tool in tools if tool["function"]["name"] in Path("agent.yaml").read_text("utf-8")
    ]
    named[1]["function"]["parameters"]["required"].remove("reason")
    Path("tools.json").write_text(json.dumps(named), "utf-8")
    Path("prompt.md").write_text("Cancel only pending orders.", "utf-8")

    def reads_once(episode):
        if "pending" in episode.call("get_order", {"order_id": "W-1041"}):
            episode.say("Shall I go ahead?")
            episode.call("cancel_order", {"order_id": "W-1041"})

    [found] = standoff.check("scenarios").scenarios
    assert (found.errors, found.warnings) == ([], [])
    played = [standoff.play(case, reads_once) for case in standoff.cases("scenarios", all=True)]
    assert [result.diagnosis for result in played] == ["lucky", "grounded", "blind"]
    assert (
        " ".join(re.findall(r"^> (.*)", page.read_text("utf-8"), re.MULTILINE)) in played[2].story
    )


def test_the_guide_ends_in_a_family_that_checks_clean():
    Path("entry.yaml").write_text("".join(blocks("docs/first-family.md", "yaml")), "utf-8")
    [found] = standoff.check("entry.yaml").scenarios
    assert (found.errors, found.warnings, found.twin_pairs) == ([], [], 3)


def test_the_first_rules_of_the_reference_pass_their_example():
    Path("rules.yaml").write_text(blocks("docs/rules.md", "yaml")[0], "utf-8")
    assert standoff.check("rules.yaml").ok


def test_the_published_schema_is_current():
    assert json.loads((ROOT / "docs/scenario.schema.json").read_bytes()) == json_schema()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_command_has_known_flags_and_the_required_ones(page):
    script = "".join(blocks(page, "sh")).replace("\\\n", "")
    for name, rest in re.findall(r"(?m)^standoff (\w+)(.*)", script):
        command = main.commands[name]
        parser = command.make_parser(click.Context(command))
        given, *_ = parser.parse_args(shlex.split(rest, comments=True))
        required = [p.name for p in command.params if p.required and isinstance(p, click.Option)]
        assert {*required} <= given.keys(), f"standoff {name}{rest}"


def test_ci_calls_the_readmes_test_command():
    command = (ROOT / ".ci/run").read_text("utf-8").splitlines()[-1]
    assert command in (ROOT / "README.md").read_text("utf-8")
