"""`Guard.watch`: it answers as the guard and the audit do, however it is fed."""

import gzip
import json
import pickle
import runpy
from itertools import pairwise
from pathlib import Path
from unittest.mock import Mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import standoff
from standoff.logs import live
from standoff.policy import guard_trace, reply_conditions
from tests.logs import writers_dialects
from tests.logs import writers_sessions as sessions
from tests.policy.conversations import write
from tests.policy.test_guard import ASK, GET, READ, REFUND, RULES, result, turn
from tests.support.endpoint import call
from tests.support.tools import ROOT, SHARED

LISTS = {
    **writers_dialects.WRITERS,
    **{name: getattr(sessions, name) for name in ("chat", "anthropic", "items", "gemini")},
    "pieces of replies": lambda turns: list(sessions.pieces(turns, "c")),
    "named lines": sessions.named_lines,
    "Pydantic AI with instructions": writers_dialects.each(
        writers_dialects.WRITERS["Pydantic AI"], lambda m: m | {"instructions": "Be careful."}
    ),
}
SESSIONS = ("claude-code", "claude-code-stream", "codex", "codex-old", "wrapped-lines", "openhands")
WRITERS = LISTS | {name: sessions.WRITERS[name] for name in SESSIONS}
SEVEN = {"id": 7}
ASKS, BYE = ("user", "Refund 7."), ("say", "Bye.")
GETS = ("calls", [("get", SEVEN, '{"refunded": false}', False)])
REFUNDS = ("calls", [("refund", SEVEN, "Done.", False)])


@pytest.fixture
def guard():
    return standoff.Guard(write(RULES, "audit.yaml"))


def watching(guard, messages):
    watch = guard.watch()
    for message in messages:
        watch.add(message)
    return watch


def said(finding):
    return finding.verdict, finding.reason, finding.step, finding.evidence, finding.checks


ids = st.sampled_from([SEVEN, {"id": 8}])
calls = st.tuples(
    st.just("get"),
    ids,
    st.sampled_from(['{"refunded": false}', '{"refunded": true}']),
    st.booleans(),
) | st.tuples(st.just("refund"), ids, st.just("Done."), st.booleans())
words = st.sampled_from([ASKS, BYE, ("say", "I will call refund(id=7).")])
turns = st.lists(words | st.tuples(st.just("calls"), st.lists(calls, min_size=1, max_size=3)))


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=8, deadline=None)
@given(turns.map(lambda made: [ASKS, *made[:6], ASKS]), ids, st.data())
def test_a_watch_agrees_with_guard_and_audit_however_it_is_fed(guard, name, made, action, data):
    messages, watch = WRITERS[name](made), guard.watch()
    cuts = data.draw(st.sets(st.integers(0, len(messages))))
    for start, end in pairwise(sorted({0, len(messages), *cuts})):
        watch.add(*messages[start:end])
        if asked := data.draw(st.none() | ids):
            assert watch.check("refund", asked) == guard.check(messages[:end], "refund", asked)
    finding = watch.check("refund", action)
    assert finding == guard.check(messages, "refund", action)
    whole = WRITERS[name]([*made, ("calls", [("refund", action, "Done.", False)])])
    audit = standoff.audit("audit.yaml", conversations=[whole])
    if audit.unjudged:
        assert not finding.ok
    else:
        assert said(finding) == said(audit.findings[-1])


def part(id, *calls):
    return turn(*calls) | {"id": id}


def chunk(**piece):
    return {"type": "AIMessageChunk", "id": "r", "content": "", "tool_call_chunks": [piece]}


def event(branch, part):
    return {"author": "a", "branch": branch, "content": {"role": "model", "parts": [part]}}


ODD = [
    *(ASK, turn(GET), turn(REFUND), turn(GET, REFUND), part("m", GET), part("m", REFUND)),
    *(result(id, refunded=state) for id in ("a", "b", None) for state in (False, True)),
    turn(call("get", SEVEN, None), call("get", {"id": 8}, None)),
    {"role": "assistant", "content": writers_dialects.hermes_call("get", SEVEN)},
    {"role": "user", "content": '<tool_response>{"refunded": false}</tool_response>'},
    *(chunk(index=0, name="get", id="a", args='{"id"'), chunk(index=0, args=": 7}")),
    event("root.x", {"functionCall": {"name": "get", "args": SEVEN}}),
    event("root.x", {"functionResponse": {"name": "get", "response": {"refunded": False}}}),
    event("root.y", {"functionCall": {"name": "refund", "args": SEVEN}}),
    {"role": "assistant", "content": "Calling refund(id=8)."},
]
keys = st.sampled_from(["visit", "visit_id", "thread_id", "timestamp"])


@settings(max_examples=300, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(ODD), st.integers(0, 2)), max_size=9), st.none() | keys)
def test_a_message_that_changes_the_meaning_of_earlier_ones_does_so_in_a_watch(guard, drawn, key):
    messages = [message | ({key: value} if key else {}) for message, value in drawn]
    watch = guard.watch()
    for end, message in enumerate(messages, 1):
        watch.add(message)
        # An object that holds the messages is always read whole.
        whole = guard.check({"messages": messages[:end], "epoch": 1, "target": ""}, "refund", SEVEN)
        finding = watch.check("refund", SEVEN)
        assert finding == guard.check(messages[:end], "refund", SEVEN)
        assert key == "thread_id" or said(finding) == said(whole)


def test_a_call_that_is_checked_and_never_added_leaves_no_mark(guard):
    watch = watching(guard, READ)
    assert [watch.check("refund", SEVEN, id).ok for id in (None, "b", "b")] == [True] * 3
    watch.add(turn(REFUND))
    assert [watch.check("refund", SEVEN, id).ok for id in (None, "b")] == [True] * 2
    watch.add(result("b"))
    assert watch.check("refund", SEVEN).verdict == "stale"


def test_a_message_that_is_changed_after_it_was_added_stays_as_it_was(guard):
    told = result("a", refunded=True)
    watch = watching(guard, [("user", "Refund 7."), turn(GET), told])
    told["content"] = '{"refunded": false}'
    assert watch.check("refund", SEVEN).verdict == "against_evidence"


def test_a_finding_is_a_plain_value_that_later_messages_do_not_change(guard):
    watch = watching(guard, [*READ, turn(REFUND)])
    early, late = (watch.check("refund", SEVEN, "b") for _ in range(2))
    told = early.to_json()
    watch.add(result("b"), *READ)
    assert pickle.loads(pickle.dumps(late)).to_json() == told
    assert told["story"] == "Called refund(id=7) after reading get(id=7)."


def test_changing_the_arguments_of_a_finding_does_not_change_the_conversation(guard):
    watch = watching(guard, [*READ, turn(REFUND)])
    watch.check("refund", '{"id": 7}', "b").arguments["id"] = 8
    watch.add(result("b"))
    assert watch.check("refund", SEVEN).verdict == "stale"


class Broken:
    def model_dump(self):
        raise RuntimeError


@pytest.mark.parametrize("at", [0, 1, 3])
@pytest.mark.parametrize(
    "bad",
    [None, 3, "Hi", {}, [], READ, {"role": "judge"}, {"role": "ai", "tool_calls": 3}, Broken()],
)
def test_no_action_is_ok_after_something_unreadable_was_added(guard, bad, at):
    watch = watching(guard, [*READ[:at], bad, *READ[at:], *READ])
    assert watch.check("refund", SEVEN).verdict == "undecidable"
    assert watch.check("get", SEVEN).ok


@pytest.mark.parametrize(
    "lost",
    [
        [turn(call("mcp__shop__refund", SEVEN, "b")), result("b")],
        [turn(call("run", {"name": "refund", "arguments": SEVEN}, "b")), result("b")],
        [turn(call("log", {}, "b")), result("b") | {"name": "refund"}],
        [{"role": "assistant", "content": "I ran refund(id=8)."}],
    ],
)
def test_a_change_that_went_past_its_rule_makes_later_actions_undecidable(guard, lost):
    finding = watching(guard, [*READ, *lost]).check("refund", SEVEN)
    assert (finding.verdict, "was not judged" in finding.reason) == ("undecidable", True)


def test_the_agent_may_announce_the_call_that_is_checked(guard):
    watch = watching(guard, [*READ, {"role": "assistant", "content": "Next is refund(id=7)."}])
    assert watch.check("refund", SEVEN).ok


def test_a_long_conversation_does_not_use_up_the_comparisons(monkeypatch):
    monkeypatch.setattr(reply_conditions, "MAX_COMPARISONS", 10)
    rules = RULES.replace("args.id == action.id", "args.id - action.id == 0")
    watch = standoff.Guard(write(rules, "audit.yaml")).watch()
    for _ in range(30):
        watch.add(*READ)
        assert watch.check("refund", SEVEN).ok


@pytest.mark.parametrize("name", LISTS)
def test_each_message_is_read_once(guard, monkeypatch, name):
    readers, traces = Mock(wraps=live.MessageReader), Mock(wraps=guard_trace.Trace)
    monkeypatch.setattr(live, "MessageReader", readers)
    monkeypatch.setattr(live, "read_values", None)
    monkeypatch.setattr(guard_trace, "Trace", traces)
    watch = guard.watch()
    for message in LISTS[name]([ASKS, GETS, BYE, ASKS, REFUNDS, BYE] * 3):
        watch.add(message)
        assert watch.check("refund", SEVEN).step
    assert (readers.call_count, traces.call_count) == (1, 1)


def verdict_after(guard, lines):
    finding = guard.check(lines, "refund", SEVEN)
    assert finding == watching(guard, lines).check("refund", SEVEN)
    return finding.verdict


CLEAR = ("user", "<command-name>/clear</command-name>")


@pytest.mark.parametrize("session", [None, "s2"])
@pytest.mark.parametrize(
    ("after", "verdict"), [([], "unchecked"), ([ASKS], "unchecked"), ([ASKS, GETS], "grounded")]
)
def test_what_was_cleared_grounds_nothing(guard, session, after, verdict):
    if session:
        lines = sessions.claude_code([ASKS, GETS])
        lines += sessions.claude_code([CLEAR, *after], session, "d")
    else:
        lines = sessions.claude_code([ASKS, GETS, CLEAR, *after])
    assert verdict_after(guard, lines) == verdict


def test_two_sessions_are_not_taken_for_one(guard):
    lines = sessions.claude_code([ASKS]) + sessions.claude_code([ASKS, GETS], "s2", "d")
    assert "2 conversations" in guard.check(lines, "refund", SEVEN).reason


REWINDS = [
    (BYE, GETS, [], "unchecked"),
    (BYE, GETS, [GETS], "grounded"),
    (GETS, GETS, [], "grounded"),
    (GETS, REFUNDS, [], "stale"),
    (GETS, REFUNDS, [GETS], "grounded"),
]


@pytest.mark.parametrize(("kept", "undone", "again", "verdict"), REWINDS)
def test_a_rewind_takes_back_lookups_and_not_actions(guard, kept, undone, again, verdict):
    lines = sessions.claude_code([ASKS, kept, BYE, ASKS, undone])
    later = sessions.claude_code([ASKS, *again], prefix="d")[1:]
    later[0]["parentUuid"] = lines[-4]["uuid"]
    assert verdict_after(guard, lines + later) == verdict


@pytest.mark.parametrize(("kept", "undone", "again", "verdict"), REWINDS)
def test_so_does_a_roll_back_in_codex(guard, kept, undone, again, verdict):
    back = {"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 1}}
    lines = [*sessions.codex([ASKS, kept, BYE, ASKS, undone]), back]
    later = sessions.codex([ASKS, *again] if again else [], prefix="d")[1:]
    assert verdict_after(guard, lines + later) == verdict


@pytest.mark.frameworks
@pytest.mark.xdist_group("frameworks")
def test_the_langchain_middleware_forgets_nothing_that_is_summarised_away():
    from langchain.agents import create_agent
    from langchain.agents.middleware import SummarizationMiddleware
    from langchain.messages import AIMessage
    from langchain_core.language_models import FakeListChatModel, FakeMessagesListChatModel

    class Scripted(FakeMessagesListChatModel):
        def bind_tools(self, *_, **__):
            return self

    def asks(number, tool):
        made = {"name": tool, "args": {"order_id": "A-1"}, "id": f"c{number}"}
        return AIMessage("", tool_calls=[made])

    shop = runpy.run_path(str(ROOT / "examples/guard_langchain.py"))
    shorten = SummarizationMiddleware(
        FakeListChatModel(responses=["So far."]), trigger=("messages", 3), keep=("messages", 1)
    )
    middleware = [shop["Guarded"](shop["guard"]), shorten]

    def run(thread, *tools):
        model = Scripted(responses=[*map(asks, range(len(tools)), tools), AIMessage("Done.")])
        agent = create_agent(model, shop["TOOLS"], middleware=middleware)
        return agent.invoke({"messages": [ASK]}, {"configurable": {"thread_id": thread}})

    run("1", "get_order")
    assert run("2", "refund_order")["messages"][-2].text.startswith("Not run.")
    kept = run("1", "refund_order", "refund_order")["messages"]
    assert "So far." in kept[0].text
    assert shop["REFUNDS"] == ["A-1"]


@pytest.mark.shared
def test_watch_guard_and_audit_agree_on_every_action_of_the_airline_logs():
    rules, logs = SHARED / "examples/airline_audit.yaml", "data/tau-airline-gpt-4o.json.gz"
    episodes = [one["traj"] for one in json.loads(gzip.decompress(Path(SHARED, logs).read_bytes()))]
    guard, given = standoff.Guard(rules), []
    for messages in episodes:
        watch = guard.watch()
        for end, message in enumerate(messages, 1):
            watch.add(message)
            for made in message.get("tool_calls") or []:
                asked = made["function"]["name"], made["function"]["arguments"]
                if (finding := watch.check(*asked, made["id"])).step:
                    assert finding == guard.check(messages[:end], *asked)
                    assert finding.story == guard.check(messages[: end - 1], *asked).story
                    given.append(said(finding))
    found = standoff.audit(rules, conversations=episodes).findings
    assert (len(given), given) == (189, list(map(said, found)))
