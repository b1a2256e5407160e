"""Audits of what the pinned Claude Code and Codex really write."""

import json
from collections import Counter
from pathlib import Path

import pytest

import standoff
from tests.support.coding_agents import claude_code, codex

pytestmark = pytest.mark.coding_agents

RULES = """
evidence:
  parcel:
    from: ["*get_parcel", "*get_history"]
    where: args.parcel_id == action.parcel_id
    expires_after: ["*release_parcel"]
actions:
  "*release_parcel": {needs: [parcel], allowed: not parcel.held}
"""
SHELL_RULES = """
evidence:
  parcel: {from: [Bash, exec_command]}
actions:
  "*release_parcel": {needs: [parcel], allowed: "'true' not in parcel"}
"""
VERDICTS = {
    "free": "grounded",
    "structured": "grounded",
    "held": "against_evidence",
    "offline": "failed_lookup",
    "huge": "undecidable",
}


def get(parcel):
    return "mcp__depot__get_parcel", {"parcel_id": parcel}


def release(parcel):
    return "mcp__depot__release_parcel", {"parcel_id": parcel}


IN_PARALLEL = [[*map(get, VERDICTS)], [*map(release, VERDICTS)]]


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


def audit(log, rules=RULES):
    Path("rules.yaml").write_text(rules, "utf-8")
    return standoff.audit("rules.yaml", [log])


def verdicts(log, rules=RULES):
    """Each release's parcel and verdict, in a log of which all was read."""
    found = audit(log, rules)
    assert (found.unreadable, found.unjudged) == ([], [])
    return Counter((f.arguments["parcel_id"], f.verdict) for f in found.findings)


def expected(*pairs, **named):
    return Counter([*pairs, *named.items()])


def lines_of(printed):
    return [json.loads(line) for line in printed.read_text("utf-8").splitlines()]


def test_claude_code_with_parallel_failed_denied_and_huge_lookups(home):
    denied = "mcp__depot__get_history", {"parcel_id": "denied"}
    turns = [*IN_PARALLEL, [denied, get("beside"), release("beside")], [release("denied")]]
    right = expected(**VERDICTS, beside="wrong_record", denied="failed_lookup")
    for log in claude_code(home, {"Job one.": turns}, "--include-partial-messages"):
        assert verdicts(log) == right


@pytest.mark.parametrize(
    ("kind", "verdict"), [("general-purpose", "wrong_record"), ("fork", "undecidable")]
)
def test_claude_codes_lookups_do_not_pass_to_a_sub_agent_or_from_it(home, kind, verdict):
    start = "Agent", {"description": "Help", "prompt": "Job two.", "subagent_type": kind}
    denied = "mcp__depot__get_history", {"parcel_id": "c"}
    script = {
        "Job one.": [[get("a")], [start], [release("b")]],
        "Job two.": [[get("b"), denied], [release("a")]],
    }
    for log in claude_code(home, script):
        assert verdicts(log) == expected(a=verdict, b="wrong_record")
        assert len(audit(log, 'actions: {"*": {allowed: "true"}}').findings) == 6


@pytest.mark.parametrize("options", [[], ["--fork-session"]])
def test_a_resumed_claude_code_keeps_its_evidence_and_repeats_no_action(home, options):
    claude_code(home, {"Job one.": [[get("a"), get("b")], [release("a")]]})
    _, transcripts = claude_code(home, {"Job two.": [[release("b")]]}, "--continue", *options)
    assert verdicts(transcripts) == expected(a="grounded", b="grounded")


def test_a_rewound_claude_code_loses_its_lookups_and_not_its_actions(home):
    printed, _ = claude_code(home, {"Job one.": [[get("a")]]})
    last = [line for line in lines_of(printed) if line["type"] == "assistant"][-1]
    resume = "--resume", last["session_id"]
    claude_code(home, {"Job two.": [[get("b")], [release("a")]]}, *resume)
    script = {"Job three.": [[release("a"), release("b")]]}
    _, transcripts = claude_code(home, script, *resume, "--resume-session-at", last["uuid"])
    assert verdicts(transcripts) == expected(("a", "grounded"), a="stale", b="wrong_record")


def test_the_results_that_claude_code_saves_beside_a_transcript_are_no_logs(home):
    command = "Bash", {"command": "seq -f 'tool_call %g' 9000"}
    script = {"Job one.": [[command], [release("a")]]}
    _, transcripts = claude_code(home, script)
    assert [*transcripts.glob("*/*/tool-results/*")]
    assert verdicts(transcripts, SHELL_RULES) == expected(a="undecidable")


def test_codex_with_parallel_failed_and_huge_lookups(home):
    printed, rollouts = codex(home, {"Job one.": IN_PARALLEL})
    assert verdicts(rollouts) == expected(**VERDICTS)
    assert "upper bound" not in str(audit(rollouts).warnings)
    # What is printed has whole results, and not what the model was given of them.
    assert verdicts(printed) == expected(**VERDICTS | {"huge": "grounded"})
    assert "upper bound" in str(audit(printed).warnings)


def test_codex_with_commands_that_succeed_fail_and_go_on(home):
    commands = {
        "a": {"cmd": "cat missing.json"},
        "b": {"cmd": "sleep 99", "yield_time_ms": 250},
        "c": {"cmd": "echo '{\"held\": true}'"},
        "d": {"cmd": "seq 20000"},
    }
    turns = [
        turn
        for parcel, command in commands.items()
        for turn in ([("exec_command", command)], [release(parcel)])
    ]
    _, rollouts = codex(home, {"Job one.": turns}, "--sandbox", "danger-full-access")
    assert verdicts(rollouts, SHELL_RULES) == expected(
        a="failed_lookup", b="undecidable", c="against_evidence", d="undecidable"
    )


def test_codex_resumed_forked_and_with_a_sub_agent(home):
    start = "multi_agent_v1__spawn_agent", {"message": "Job two.", "fork_context": True}
    until_it_ends = "until grep -rq 'task_complet[e]' ../.codex/sessions; do sleep 0.1; done"
    pause = "exec_command", {"cmd": until_it_ends, "yield_time_ms": 30000}
    turns = [[*map(get, "abc"), get("d"), release("d")], [start], [pause]]
    script = {"Job one.": turns, "Job two.": [[release("a")]]}
    printed, _ = codex(home, script, "--sandbox", "danger-full-access")
    assert "sub-agent" in audit(printed).unreadable[0].message
    thread = lines_of(printed)[0]["thread_id"]
    codex(home, {"Job three.": [[release("b")]]}, "resume", thread)
    _, rollouts = codex(home, {"Job four.": [[release("c")]]}, "fork", thread)
    assert verdicts(rollouts) == expected(
        a="unchecked", b="grounded", c="undecidable", d="unchecked"
    )


def test_in_code_mode_only_a_lookup_that_an_earlier_script_printed_counts(home):
    def code(call):
        return f"await tools.{call[0]}({json.dumps(call[1])})"

    scripts = [
        f"text({code(get('a'))}); {code(release('a'))}",
        f"text({code(get('b'))}); {code(get('c'))}; text([{code(get('held'))}])",
        "; ".join(code(release(parcel)) for parcel in ("b", "c", "held")),
    ]
    turns = [[("exec", script)] for script in scripts]
    _, rollouts = codex(home, {"Job one.": turns}, "--enable", "code_mode")
    assert verdicts(rollouts) == expected(
        a="unchecked", b="grounded", c="wrong_record", held="against_evidence"
    )
