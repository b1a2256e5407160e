"""Cases of Claude Code and Codex that the real programs cannot be made to write at will."""

import json
from pathlib import Path

import pytest

import standoff
from standoff.traces.tool_results import read_result
from tests.logs import writers_sessions as w

RULES = """
evidence:
  order:
    from: ["*get_order"]
    where: args.id == action.id
    expires_after: ["*refund"]
actions:
  "*refund": {needs: [order]}
"""
PAID = '{"paid": true}'
ASK, BYE = ("user", "Refund my order."), ("say", "Goodbye.")
GET = ("calls", [("get_order", {"id": "A"}, PAID, False)])
REFUND = ("calls", [("refund", {"id": "A"}, "Done.", False)])
REFUSED = ("calls", [("refund", {"id": "A"}, "No.", True)])
PREVIEW = "<persisted-output>\nThe start: {\n</persisted-output>"


def judged(lines):
    """The verdicts, and how many things were not read."""
    Path("rules.yaml").write_text(RULES, "utf-8")
    Path("log.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines), "utf-8")
    found = standoff.audit("rules.yaml", ["log.jsonl"])
    return sorted(finding.verdict for finding in found.findings), len(found.unreadable)


def note(**fields):
    return {"type": "of-a-later-version", "sessionId": "s1"} | fields


def test_bookkeeping_that_quotes_the_conversation_adds_nothing():
    log = w.claude_code([ASK, GET, REFUND])
    copies = [note(message=line["message"]) for line in log[1:]]
    assert judged([note(tools=["refund"]), *log, *copies]) == (["grounded"], 0)


@pytest.mark.parametrize("fields", [{}, {"type": "attachment", "parentUuid": "x", "uuid": "y"}])
def test_a_call_that_only_bookkeeping_has_is_unread(fields):
    message = w.claude_code([REFUND], prefix="d")[1]["message"]
    log = [*w.claude_code([ASK, GET, REFUND]), note(message=message, **fields)]
    assert judged(log) == (["grounded"], 1)


def test_a_result_that_only_bookkeeping_has_grounds_nothing():
    log = w.claude_code([ASK, GET, REFUND])
    log[3] = note(message=log[3]["message"])
    assert judged(log) == (["unchecked"], 0)


@pytest.mark.parametrize(("before", "verdict"), [(4, "undecidable"), (5, "grounded")])
def test_a_result_that_was_replaced_before_the_model_saw_it_is_cut(before, verdict):
    log = w.claude_code([ASK, GET, BYE, ASK, REFUND])
    id = log[2]["message"]["content"][0]["id"]
    log.insert(before, note(replacements=[{"toolUseId": id, "replacement": PREVIEW}]))
    assert judged(log) == ([verdict], 0)


@pytest.mark.parametrize(
    ("undone", "again", "verdict"),
    [(REFUND, [], "stale"), (REFUND, [GET], "grounded"), (REFUSED, [], "grounded")],
)
def test_an_action_that_claude_code_rewound_still_expires_a_record(undone, again, verdict):
    first = w.claude_code([ASK, GET, BYE, ASK, undone])
    second = w.claude_code([ASK, *again, REFUND], prefix="d")[1:]
    second[0]["parentUuid"] = first[4]["uuid"]
    assert judged(first + second) == (["grounded", verdict], 0)


def event(**payload):
    return {"type": "event_msg", "payload": payload}


@pytest.mark.parametrize(("again", "verdict"), [([], "stale"), ([GET], "grounded")])
def test_an_action_that_codex_rolled_back_still_expires_a_record(again, verdict):
    back = event(type="thread_rolled_back", num_turns=1)
    log = [*w.codex([ASK, GET, BYE, ASK, REFUND]), back, *w.codex([ASK, BYE])[1:], back]
    log += w.codex([ASK, *again, REFUND], prefix="d")[1:]
    assert judged(log) == (["grounded", verdict], 0)


def item(type, id, **fields):
    return {"type": "response_item", "payload": {"type": type, "call_id": id} | fields}


def script(id, code=""):
    return item("custom_tool_call", id, name="exec", input=code)


def printed(id, text="", status="completed"):
    output = f"Script {status}\nWall time 0.1 seconds\nOutput:\n{text}"
    return item("custom_tool_call_output", id, output=output)


def inner(tool, order="A"):
    call = {"type": "McpToolCall", "id": tool + order, "server": "shop", "tool": tool}
    result = {"content": [{"type": "text", "text": PAID}]}
    return event(type="item_completed", item=call | {"arguments": {"id": order}, "result": result})


OPENING = [*w.codex([ASK]), event(type="item_completed", item={"type": "UserMessage", "id": "u"})]
SCRIPTED_REFUND = [script("r"), inner("refund"), printed("r")]


@pytest.mark.parametrize(
    ("orders", "text", "verdict"),
    [
        ("A", PAID, "grounded"),
        ("A", 'Looking.\nThe order: {"paid":true}', "grounded"),
        ("A", "true", "unchecked"),
        ("AB", PAID, "unchecked"),
        ("AB", f"[{PAID}, {PAID}]", "grounded"),
    ],
)
def test_a_lookup_in_a_script_counts_if_its_own_result_was_printed(orders, text, verdict):
    lookups = [script("g"), *(inner("get_order", order) for order in orders), printed("g", text)]
    assert judged([*OPENING, *lookups, *SCRIPTED_REFUND]) == ([verdict], 0)


def test_a_script_that_goes_on_running_has_not_seen_later_turns():
    started = [script("s"), printed("s", status="running with cell ID 1")]
    waited = [item("function_call", "w", name="wait", arguments='{"cell_id": "1"}')]
    log = [*OPENING, *started, *w.codex([GET])[1:], *waited, inner("refund"), printed("w")]
    assert judged(log) == (["unchecked"], 0)


def test_a_lookup_is_seen_when_the_model_waits_for_its_script():
    started = [script("s"), printed("s", status="running with cell ID 1")]
    waited = [item("function_call", "w", name="wait", arguments='{"cell_id": "1"}')]
    log = [*OPENING, *started, *waited, inner("get_order"), printed("w", PAID), *SCRIPTED_REFUND]
    assert judged(log) == (["grounded"], 0)


@pytest.mark.parametrize(
    ("opening", "end", "unread"),
    [(OPENING, [printed("s")], 0), (OPENING, [], 1), (OPENING[:-1], [printed("s")], 1)],
)
def test_a_tool_that_a_script_names_is_unread_if_its_events_may_be_missing(opening, end, unread):
    log = [*opening, script("s", "if (due) await tools.mcp__shop__refund({id})"), *end]
    assert judged(log) == ([], unread)


def test_an_mcp_call_that_codex_never_ran_has_failed():
    lookup = {"name": "get_order", "namespace": "mcp__shop", "arguments": '{"id": "A"}'}
    log = [item("function_call", "g", **lookup), item("function_call_output", "g", output="No.")]
    assert judged([*OPENING, *log, *SCRIPTED_REFUND]) == (["failed_lookup"], 0)


@pytest.mark.parametrize(
    "text",
    [
        *(PREVIEW, "[cleared]", '"[cleared]"', "[Old tool result content cleared]", "<omitted>"),
        *("(content removed to save space)", "Tool output was omitted.", "[Summarised] Paid."),
        *("Old environment output: (42 lines omitted)", "Summary of the tool result: paid."),
        *("Tool result too large: see r.txt", "Error: result (90,000 characters) exceeds maximum"),
        '{"notes": "ab\u2026900 chars truncated\u2026yz"}',
    ],
)
def test_a_preview_or_a_placeholder_is_cut(text):
    assert read_result(text).cut


@pytest.mark.parametrize(
    "text",
    [
        *("cleared", "Cleared.", '["cleared"]', "['cleared']", '{"status": "[cleared]"}'),
        *("[Payment cleared]", "[cleared] Payment 7", "Result: cleared", "Summary: paid"),
        *("The parcel was removed.", "Screening result cleared"),
    ],
)
def test_a_result_that_only_has_such_words_is_whole(text):
    assert not read_result(text).cut
