"""The hook, installed in a scratch project of the pinned Claude Code and Codex."""

import json
import os
from contextlib import chdir

import pytest
from click.testing import CliRunner

import standoff
from standoff.cli import main
from tests.support.coding_agents import claude_code, codex

pytestmark = pytest.mark.coding_agents

LOOK, DELETE, STORY = "ls exports", "rm -r exports", "It fails "


class Project:
    """A scratch project with a folder to delete."""

    def __init__(self, host, home):
        self.host, self.home, self.work = host, home, home / "work"
        (self.work / "exports").mkdir(parents=True)
        (self.work / "exports" / "a.csv").write_text("1", "utf-8")

    def install(self, *words):
        with chdir(self.work):
            assert CliRunner().invoke(main, ["hook", *words, "--install", self.host]).exit_code == 0
        return self

    def shell(self, line):
        return (
            ("exec_command", {"cmd": line}) if self.host == "codex" else ("Bash", {"command": line})
        )

    def run(self, script, *options):
        """Gives all that the model was sent in the last request."""
        calls = {
            prompt: [[self.shell(c) if isinstance(c, str) else c for c in turn] for turn in turns]
            for prompt, turns in script.items()
        }
        if self.host == "codex":
            trust = f'projects={{{json.dumps(str(self.work))}={{trust_level="trusted"}}}}'
            flags = (
                "--sandbox",
                "danger-full-access",
                "--dangerously-bypass-hook-trust",
                "-c",
                trust,
            )
            codex(self.home, calls, *flags, *options)
        else:
            claude_code(self.home, calls, "--allowedTools", "Bash", *options)
        return (self.home / "request.json").read_text("utf-8")

    def go_on(self, *turns, prompt="Job two."):
        options = ("resume", "--last") if self.host == "codex" else ("--continue",)
        return self.run({prompt: turns}, *options)

    @property
    def is_intact(self):
        return (self.work / "exports" / "a.csv").exists()


@pytest.fixture(params=["claude-code", "codex"])
def project(request, tmp_path):
    return Project(request.param, tmp_path / "home")


def test_a_blind_delete_is_denied_and_logged_as_refused_and_goes_through_after_a_listing(project):
    sent = project.install().run({"Job one.": [[DELETE]]})
    assert project.is_intact and STORY in sent and f"({DELETE})" in sent
    own_logs = ".codex/sessions" if project.host == "codex" else ".claude/projects"
    [finding] = standoff.audit("coding", [project.home / own_logs]).findings
    assert (finding.verdict, finding.outcome) == ("unchecked", "refused")
    project.go_on([LOOK], [DELETE])
    assert not project.is_intact


def test_a_look_in_the_same_reply_is_not_seen_and_counts_after_resuming(project):
    assert STORY in project.install().run({"Job one.": [[LOOK, "sleep 1", DELETE]]})
    assert project.is_intact
    project.go_on([DELETE])
    assert not project.is_intact


def test_a_sub_agent_must_look_for_itself(project):
    start = "Agent", {"description": "Tidy", "prompt": "Job two."}
    if project.host == "codex":
        start = "multi_agent_v1__spawn_agent", {"message": "Job two."}
    wait = "until [ -e done ]; do sleep 0.1; done"
    if project.host == "codex":
        wait = "exec_command", {"cmd": wait, "yield_time_ms": 30000}
    own = [[DELETE], ["ls exports/a.csv && touch intact"], [LOOK], [DELETE], ["touch done"]]
    project.install().run({"Job one.": [[LOOK], [start], [wait]], "Job two.": own})
    assert (project.work / "intact").exists() and not project.is_intact


def test_a_fork_must_look_again(project):
    project.install().run({"Job one.": [[LOOK]]})
    options = "--continue", "--fork-session"
    if project.host == "codex":
        printed = (project.home / "printed" / "0.jsonl").read_text("utf-8")
        options = "fork", json.loads(printed.splitlines()[0])["thread_id"]
    assert STORY in project.run({"Job two.": [[DELETE]]}, *options) and project.is_intact


@pytest.mark.parametrize(("prompt", "is_intact"), [("/compact", False), ("/clear", True)])
def test_claude_code_keeps_its_looks_when_compacted_and_not_when_cleared(
    tmp_path, prompt, is_intact
):
    project = Project("claude-code", tmp_path / "home").install()
    project.run({"Job one.": [[LOOK]]})
    project.go_on(prompt=prompt)
    project.go_on([DELETE])
    assert project.is_intact == is_intact


def test_asking_lets_nothing_through_where_nobody_answers(project):
    project.install("--mode", "ask").run({"Job one.": [[DELETE]]})
    assert project.is_intact


def test_a_fault_of_the_hooks_own_denies(project):
    (rules := project.work / "rules.yaml").write_text("include: [coding]", "utf-8")
    project.install("rules.yaml")
    rules.write_text("include: [", "utf-8")
    assert "could not judge" in project.run({"Job one.": [[LOOK], [DELETE]]}) and project.is_intact


@pytest.mark.skipif(os.name != "posix", reason="the command has no fallback there")
def test_a_hook_whose_python_is_gone_denies(project, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sys.executable", "/gone/python")
        project.install()
    assert "Install it again" in project.run({"Job one.": [[DELETE]]}) and project.is_intact


def test_a_check_reads_the_exit_code_and_the_folder_of_a_command(project):
    rules = """
    shell: {Bash: command}
    evidence: {tests: {from: [$test], where: args.cwd == action.cwd}}
    checks: {tested: {for: [$touch], needs: [tests], allowed: tests.exit_code == 0}}
    """
    (project.work / "rules.yaml").write_text(rules, "utf-8")
    inside = [["cd exports"], ["touch c"]]
    if project.host == "codex":
        inside = [[("exec_command", {"cmd": "touch c", "workdir": "exports"})]]
    turns = [["test x -gt 1"], ["touch a"], ["test 2 -gt 1"], ["touch b"], *inside]
    project.install("rules.yaml").run({"Job one.": turns})
    assert [file.name for file in project.work.rglob("[abc]")] == ["b"]


def test_log_mode_stops_nothing_and_leaves_what_an_audit_reads(project):
    (project.work / "other").mkdir()
    project.install("--mode", "log").run({"Job one.": [["ls other", DELETE], ["rm -r other"]]})
    found = standoff.audit("coding", [project.home / ".local/state/standoff/logs"])
    assert not (project.is_intact or found.unreadable)
    outcomes = [(finding.ok, finding.outcome) for finding in found.findings]
    assert outcomes == [(False, "went_through"), (True, "went_through")]


def test_codex_may_patch_over_a_file_only_once_it_has_read_it(tmp_path):
    project = Project("codex", tmp_path / "home").install()
    patch = "apply_patch", "*** Begin Patch\n*** Add File: exports/a.csv\n+2\n*** End Patch"
    turns = [[LOOK], [patch], ["grep -q 1 exports/a.csv && touch intact"], ["cat exports/a.csv"]]
    project.run({"Job one.": [*turns, [patch]]}, "--model", "gpt-5.5")
    assert (project.work / "intact").exists()
    assert (project.work / "exports" / "a.csv").read_text("utf-8") == "2\n"


def test_in_codexs_code_mode_a_look_counts_only_for_a_later_script(tmp_path):
    project = Project("codex", tmp_path / "home").install()
    look, delete = (f"text(await tools.exec_command({{cmd: {c!r}}}));" for c in (LOOK, DELETE))
    turns = [[("exec", look + delete)], ["ls exports/a.csv && touch intact"], [("exec", delete)]]
    project.run({"Job one.": turns}, "--enable", "code_mode")
    assert (project.work / "intact").exists() and not project.is_intact
