"""Conversations spelt out in each format. A turn is a list of (tool, arguments, result)."""

import json
from pathlib import Path

import standoff

RULES = """\
failed: result.startswith("Error")
evidence:
  order:
    from: [get_order]
    where: args.id == action.id
actions:
  refund:
    needs: [order]
    allowed: order.paid
"""


def get(id, result=None):
    return "get_order", {"id": id}, {"paid": True} if result is None else result


def refund(id, result="Done."):
    return "refund", {"id": id}, result


EVERY_FINDING = [
    [get("A"), refund("A")],
    [refund("A")],
    [refund("B", "Error: no such order")],
    [get("C", {"paid": False}), get("D", "Error: timed out"), get("E", {})],
    [refund("C"), refund("D")],
    [refund("E")],
]
FINDINGS = [
    ("unchecked", "went_through"),
    ("grounded", "went_through"),
    ("wrong_record", "refused"),
    ("against_evidence", "went_through"),
    ("failed_lookup", "went_through"),
    ("undecidable", "went_through"),
]


def text(value):
    return value if isinstance(value, str) else json.dumps(value)


def unique(turn, position):
    return f"call_{turn}_{position}"


def numbered(turns, ids):
    return [[(ids(t, p), *call) for p, call in enumerate(turn)] for t, turn in enumerate(turns)]


def chat(turns, ids=unique, ask="Refund my orders."):
    messages = [{"role": "user", "content": ask}]
    for turn in numbered(turns, ids):
        calls = [
            {"id": id, "type": "function", "function": {"name": tool, "arguments": text(args)}}
            for id, tool, args, _ in turn
        ]
        messages.append({"role": "assistant", "content": None, "tool_calls": calls})
        messages += [{"role": "tool", "tool_call_id": c[0], "content": text(c[3])} for c in turn]
    return messages


def responses(turns, ids=unique):
    items = [{"role": "user", "content": "Refund my orders."}]
    for turn in numbered(turns, ids):
        items += [
            {"type": "function_call", "call_id": id, "name": tool, "arguments": text(args)}
            for id, tool, args, _ in turn
        ]
        items += [
            {"type": "function_call_output", "call_id": c[0], "output": text(c[3])} for c in turn
        ]
    return items


def anthropic(turns, ids=unique):
    messages = [{"role": "user", "content": "Refund my orders."}]
    for turn in numbered(turns, ids):
        uses = [{"type": "tool_use", "id": c[0], "name": c[1], "input": c[2]} for c in turn]
        results = [
            {
                "type": "tool_result",
                "tool_use_id": c[0],
                "content": [{"type": "text", "text": text(c[3])}],
            }
            for c in turn
        ]
        messages += [{"role": "assistant", "content": uses}, {"role": "user", "content": results}]
    return messages


def span(start, end, trace="t", **attributes):
    return {
        "context": {"trace_id": trace, "span_id": f"s{start}"},
        "start_time": start,
        "end_time": end,
        "attributes": {"gen_ai." + key.replace("__", "."): v for key, v in attributes.items()},
    }


def model_spans(turns, ids=unique, trace=lambda turn: "t", keep=None, start=0, **attributes):
    """One span a request. `keep` cuts each input down to its last messages."""
    history = [{"role": "user", "parts": [{"type": "text", "content": "Refund my orders."}]}]
    spans = []
    for t, turn in enumerate([*numbered(turns, ids), []]):
        parts = [{"type": "tool_call", "id": c[0], "name": c[1], "arguments": c[2]} for c in turn]
        output = [{"role": "assistant", "parts": parts or [{"type": "text", "content": "Bye."}]}]
        given = history[-keep:] if keep else history
        content = {"input__messages": json.dumps(given), "output__messages": json.dumps(output)}
        at = start + 100 * t
        spans.append(span(at, at + 9, trace(t), operation__name="chat", **content, **attributes))
        results = [{"type": "tool_call_response", "id": c[0], "response": c[3]} for c in turn]
        history = [*history, *output, {"role": "tool", "parts": results}]
    return spans


def tool_spans(turns, ids=unique, with_models=True):
    """Tools that run one after another, under model spans that hold no messages."""
    spans = []
    for t, turn in enumerate(numbered(turns, ids)):
        spans += [span(100 * t, 100 * t + 9, operation__name="chat")] * with_models
        for p, (id, tool, args, result) in enumerate(turn, 1):
            content = {"tool__call__arguments": text(args), "tool__call__result": text(result)}
            named = {"operation__name": "execute_tool", "tool__name": tool, "tool__call__id": id}
            spans.append(span(100 * t + 10 * p, 100 * t + 10 * p + 5, **named, **content))
    return spans


def write(value, name="log.json"):
    Path(name).write_text(value if isinstance(value, str) else json.dumps(value), "utf-8")
    return name


def audit_files(paths, rules=RULES, **options):
    return standoff.audit(write(rules, "rules.yaml"), paths, **options)


def audit(log, rules=RULES, **options):
    return audit_files(write(log), rules, **options)


def verdicts(log, rules=RULES):
    found = audit(log, rules)
    assert not found.unreadable
    return [finding.verdict for finding in found.findings]


def outcomes(found):
    assert not found.unreadable
    return [(finding.verdict, finding.outcome) for finding in found.findings]
