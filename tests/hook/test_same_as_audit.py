"""The hook reads only a part of its journal, and must find what an audit of the whole finds."""

import json
from collections import Counter
from pathlib import Path
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st

import standoff
from standoff.hook import conversation, judging
from tests.policy.test_coding_pack import call_of, cases
from tests.support.hook_events import Session, bash

RULES = """
shell: {Bash: command}
evidence:
  order: {from: [get], where: args.id == action.id, expires_after: [edit, cancel]}
  by_result: {from: [get], where: result.id in action.ids, all: true}
  each: {from: [get], for_each: action.ids, where: args.id == item, expires_after: [user]}
  note: {from: [note], where: "args.id | string == (action.id | string)[:1] ~ args.get('x', '')"}
  hold: {from: [note], where: args.id == action.id, optional: true, expires_after: [edit]}
  consent: {from: [user], expires_after: [{tool: cancel}]}
  listing: {from: [$ls], for_each: action.paths, where: item in args.paths, expires_after: [$mv]}
  tests: {from: [$pytest], chained: true, expires_after: [{tool: edit}, {tool: $touch}]}
checks:
  open: {for: [cancel], needs: [order], allowed: order.open}
  many: {for: [merge], needs: [by_result], allowed: "by_result | map(attribute='open') | min"}
  items: {for: [split], needs: [each]}
  noted: {for: [send], needs: [note]}
  unheld: {for: [ship], needs: [hold], allowed: hold is none}
  agreed: {for: [pay], needs: [consent], allowed: "agrees(consent) and 'pay' in asked"}
  listed: {for: [$rm], when: action.flags.r, needs: [listing]}
  tested: {for: [$git push], needs: [tests], allowed: tests.exit_code == 0}
"""
ids, names = st.integers(1, 3), st.sampled_from("abc")
rarely = st.sampled_from([False, False, False, True])


def record(id, is_open, failed):
    return "get", {"id": id}, json.dumps({"id": id, "open": is_open}), failed


def on_one(*tools, output="Done."):
    return st.tuples(st.sampled_from(tools), ids.map(lambda i: {"id": i}), st.just(output), rarely)


def line(text, name, failed):
    return bash(text.format(name), "Exit code 1\nno" if failed else "a\nb", failed)


def lines(*texts):
    return st.builds(line, st.sampled_from(texts), names, rarely)


records = st.builds(record, ids, st.booleans(), rarely)
lists = st.lists(ids, max_size=2).map(lambda some: {"ids": some})
messages = st.tuples(st.sampled_from(["Yes.", "No."]), st.sampled_from(["Shall I pay?", "Hi."]))
CODING = lines(
    *("ls {}", "ls", "find {} -name x", "mkdir {}", "rm -r {}", "rm {}/*", "cat {}", "echo > {}"),
    *("git status", "git -C {} diff", "git reset --hard", "git fetch", "git push -f"),
    *("terraform plan", "terraform apply", "cp x {}.tf"),
)
KINDS = [
    records | on_one("edit", "cancel"),
    records | st.tuples(st.sampled_from(["merge", "split"]), lists, st.just("Done."), rarely),
    on_one("note", "send", "ship", "edit") | on_one("note", output="a [truncated]"),
    records | on_one("pay", "cancel"),
    lines("ls {}", "ls {} b", "rm -r {}", "rm -r {} a", "mv {} z", "ls {0} && rm -r {0}", "rm {}"),
    lines(
        "pytest",
        "git push",
        "touch {}; git push",
        "touch {}",
        "pytest && git push",
        "touch {} && pytest",
    ),
]


def turns_of(calls):
    replies = (st.lists(calls, min_size=count, max_size=count) for count in (1, 1, 2, 3))
    return st.lists(st.one_of(*replies, messages), min_size=6, max_size=25)


conversations = st.one_of(
    st.tuples(st.just("rules.yaml"), st.sampled_from(KINDS).flatmap(turns_of)),
    st.tuples(st.just("coding"), turns_of(CODING)),
)
LONG_AGO = [[record(1, True, False)], *[[record(1, True, True)]] * 20]


def findings(rules, log):
    found = standoff.audit(rules, [log])
    assert not found.unreadable
    return [(finding.tool, dict(finding.checks)) for finding in found.findings]


@pytest.fixture
def rulings(monkeypatch):
    """Those that the hook makes, while it reads and files as little at once as it can."""
    made, rulings_on = [], judging.rulings_on

    def noting(*arguments):
        found = rulings_on(*arguments)
        made.extend(ruling for ruling in found[0] if ruling.checks)
        return found

    monkeypatch.setattr(judging, "rulings_on", noting)
    monkeypatch.setattr(judging, "FIRST_READ", 1)
    monkeypatch.setattr(conversation, "FILED_AT_ONCE", 3)
    return made


@settings(
    max_examples=25,
    deadline=None,
    phases=[Phase.explicit, Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(case=conversations)
@example(case=("rules.yaml", [*LONG_AGO, [("cancel", {"id": 1}, "", False)]]))
def test_the_hook_its_log_and_the_hosts_transcript_give_the_same_findings(case, rulings, state):
    rules, turns = case
    Path("rules.yaml").write_text(RULES, "utf-8")
    rulings.clear()
    for old in state.glob("logs/*"):
        old.unlink()
    live, logged = (Session(rules, mode, session_id=uuid4().hex) for mode in ("deny", "log"))
    for turn in [("Hello.", ""), *turns, [bash("true")]]:
        if isinstance(turn, tuple):
            live.say(*turn)
            logged.say(*turn)
            continue
        before, stories = len(rulings), live.reply(*turn)
        assert any(stories) == any(ruling.failed for ruling in rulings[before:])
        assert not any(logged.reply(*turn, refused=[n for n, s in enumerate(stories) if s]))
    Path("transcript.jsonl").write_text(live.transcript(), "utf-8")
    hooks = [(r.call.tool, {each.check.name: each.verdict for each in r.checks}) for r in rulings]
    assert hooks == findings(rules, "transcript.jsonl")
    assert hooks == findings(rules, state / "logs")


def test_the_rows_that_the_hook_keeps_give_each_case_of_the_pack_its_finding():
    denied = Counter()
    for number, case in enumerate(cases()):
        if " => " not in case.id:
            continue
        session = Session(session_id=f"case{number}")
        for tool, arguments, result in map(call_of, case.values[0]):
            output, code = (
                (result["stdout"], result["exit_code"]) if tool == "Bash" else (result, 0)
            )
            header = f"Exit code {code}\n" if code else ""
            [story] = session.reply((tool, arguments, header + output, bool(code)))
            denied[f"{number}.jsonl"] += bool(story)
        Path(f"{number}.jsonl").write_text(
            session.transcript().replace('"s1"', f'"s{number}"'), "utf-8"
        )
    found = standoff.audit("coding", [*denied])
    steps = {(finding.place.file, finding.step) for finding in found.findings if not finding.ok}
    files = [*(file for file, _ in steps), *(call.place.file for call in found.unjudged)]
    assert Counter(Path(file).name for file in files) == +denied
