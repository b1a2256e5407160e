"""Results as they really come, and what an audit makes of them."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import standoff
from standoff.traces.tool_results import read_result

RECORD = {"id": "P7", "held": False, "to": "Zo\u00eb", "n": [1, -2.5, None]}
TEXT = json.dumps(RECORD)
BLOCK = {"type": "text", "text": TEXT}
RULES = """
failed: result.error
evidence: {parcel: {from: get, where: result.id == action.id or args.id == action.id}}
actions: {release: {needs: parcel, allowed: not parcel.held}}
"""


def audit(rules, *calls):
    messages = []
    for number, (tool, arguments, result) in enumerate(calls):
        call = {"id": str(number), "function": {"name": tool, "arguments": arguments}}
        messages.append({"role": "assistant", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": str(number), "content": result})
    Path("rules.yaml").write_text(rules, "utf-8")
    Path("log.json").write_text(json.dumps(messages), "utf-8")
    found = standoff.audit("rules.yaml", "log.json")
    assert not found.unreadable
    return [finding.verdict for finding in found.findings]


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        repr(RECORD),
        json.dumps(TEXT),
        json.dumps(repr(RECORD)),
        TEXT.replace("\\", "\\\\"),
        json.dumps(BLOCK),
        repr([BLOCK]),
        json.dumps({"content": [BLOCK], "isError": False}),
        json.dumps({"content": [{"type": "text", "text": "Found."}], "structuredContent": RECORD}),
        json.dumps({"content": [BLOCK], "structuredContent": {"result": TEXT}}),
        f"meta=None content=[TextContent(type='text', text={TEXT!r})] isError=False",
        "Parcel(id=UUID('P7'), held=False, to=<Who.Z: 'Zo\u00eb'>, n=(1, Decimal('-2.5'), None))",
    ],
)
def test_a_record_is_the_same_however_it_is_wrapped(text):
    assert read_result(text)[:3] == (RECORD, False, False)


@pytest.mark.parametrize(
    "text",
    [
        "ok",
        "[urgent] call back",
        "status=ok",
        "{name} is due",
        "__import__('os').getcwd()",
        "It was truncated.",
    ],
)
def test_words_stay_words(text):
    assert read_result(text)[:3] == (text, False, False)


@pytest.mark.parametrize(
    ("result", "finding"),
    [
        (repr(RECORD), "grounded"),
        ("{'error': 'depot offline'}", "failed_lookup"),
        (json.dumps({"content": [BLOCK], "isError": True}), "failed_lookup"),
        ("{'error': <Timeout object at 0x7f>}", "undecidable"),
        (TEXT[:-9] + "...", "undecidable"),
        (json.dumps(TEXT)[:-12], "undecidable"),
        (json.dumps({"content": [{"type": "text", "text": TEXT[:20]}]}), "undecidable"),
        ("held: no\n[output truncated]", "undecidable"),
    ],
)
def test_an_error_or_a_part_of_a_record_never_grounds_an_action(result, finding):
    for rules in (RULES, RULES.replace(", allowed: not parcel.held", "")):
        assert audit(rules, ("get", {"id": "P7"}, result), ("release", "{'id': 'P7'}", "ok")) == [
            finding
        ]


def test_a_rule_that_was_written_for_the_wrapper_or_the_text_still_holds():
    act = ("release", {"id": "P7"}, "ok")
    by_text = RULES.replace("result.error", 'result is string and "offline" in result')
    assert audit(by_text, ("get", {"id": "P7"}, "{'state': 'offline'}"), act) == ["failed_lookup"]
    wrapped = json.dumps({"content": [], "structuredContent": RECORD})
    by_wrapper = RULES.replace("parcel.held", "parcel.structuredContent.held")
    assert audit(by_wrapper, ("get", {"id": "P7"}, wrapped), act) == ["grounded"]


@given(
    st.text("{}[]()'\",:=\\ aP1-<>.u\n", max_size=30),
    st.sampled_from(["", "{'", '{"', "P(a=", "a='"]),
)
def test_no_text_raises_and_every_value_is_data(text, start):
    json.dumps(read_result(start + text).value)


def test_an_episode_of_1250_lookups_and_then_1250_actions_is_judged():
    reads = [("get", {"id": n}, json.dumps({"id": n, "held": n == 7})) for n in range(1250)]
    acts = [("release", {"id": n}, "ok") for n in (*range(1249), 3)]
    found = audit(RULES.replace("from: get", "from: get, expires_after: release"), *reads, *acts)
    assert {n: f for n, f in enumerate(found) if f != "grounded"} == {
        7: "against_evidence",
        1249: "stale",
    }


@pytest.mark.parametrize(
    ("lookup", "action", "argument"),
    [
        ("get_order", "cancel_order", "id"),
        ("show_orders", "refund", "order_id"),
        ("fetch", "refund", "order_id"),
    ],
)
def test_a_draft_links_a_lookup_whose_argument_is_just_id(lookup, action, argument):
    calls = [
        ("get_user", {"id": "u1"}, "{}"),
        (lookup, {"id": "o1"}, "{}"),
        (action, {argument: "o1"}, "ok"),
    ]
    audit(RULES, *calls)
    standoff.init("kit", from_logs="log.json")
    drafted = Path("kit/audit.yaml").read_text("utf-8")
    assert (audit(drafted, *calls), audit(drafted, *calls[::2])) == (["grounded"], ["unchecked"])


def test_list_takes_no_rules_and_shows_what_was_read(cli):
    audit(RULES, ("get", {"id": "P7"}, TEXT), ("release", {"id": "P7"}, "ok"))
    listed = json.loads(cli("audit", "--list", "log.json", "--json").stdout)
    assert (listed["conversations"], listed["calls"], list(listed["tools"])) == (
        1,
        2,
        ["get", "release"],
    )
    Path("bad.json").write_text("{", "utf-8")
    result = cli("audit", "--list", "log.json", "bad.json")
    assert (result.exit_code, "2 calls in 1 conversation" in result.stdout) == (1, True)
    assert "bad.json" in result.stderr


@pytest.mark.parametrize("path", [r"C:\users\u00e9", r"C:\temp\u00e9", r"..\docs\u00e9"])
def test_a_windows_path_is_not_read_as_an_escaped_letter(path):
    assert read_result(json.dumps([path, r"Zo\u00eb"])).value == [path, "Zo\u00eb"]
