"""Requests are joined alike, and rightly, whether they are logged as lines or as spans."""

import json
import random
from itertools import count, zip_longest
from typing import NamedTuple

import pytest

from standoff.logs import join_store, read_values
from tests.logs.writers_spans import Asked, Call, Node, Said, chat, genai, otlp
from tests.policy.conversations import audit

PAID, UNPAID = '{"paid": true}', '{"paid": false}'
ASK = Said("user", "Refund my orders.")
BYE = Said("assistant", "Bye.")
RANDOM_ID = "call_Xq7LmN2pR8sT4vW"


def get(number, order, result=PAID, prefix=RANDOM_ID):
    return Call(f"{prefix}{number}", "get_order", {"id": order}, result, False)


def refund(number, order, prefix=RANDOM_ID):
    return Call(f"{prefix}{number}", "refund", {"id": order, "n": number}, "Done.", False)


def calling(*calls):
    return Said("assistant", "", calls)


def turn(*calls):
    """A reply that makes these calls, and their results."""
    return [calling(*calls), *(Said("tool", call.result, (call,)) for call in calls)]


def requests_of(history, keep=None):
    """One request for each reply. `keep` cuts each input down to its last messages."""
    replies = (n for n, said in enumerate(history) if said.role == "assistant")
    return [Asked(history[:n][-(keep or n) :], history[n]) for n in replies]


def as_lines(requests, conversation=None):
    lines = [
        {"request": {"model": "m", "messages": [*map(chat, request.heard)]}}
        | ({"response": {"choices": [{"message": chat(request.said)}]}} if request.said else {})
        | ({"conversation_id": conversation} if conversation else {})
        for request in requests
    ]
    return "".join(json.dumps(line) + "\n" for line in lines)


def span_nodes(requests, conversation=None, one_trace=False):
    nodes = []
    for number, request in enumerate(requests, 1):
        attributes = genai(request._replace(said=request.said or BYE))
        if not request.said:
            del attributes["gen_ai.output.messages"]
        attributes |= {"gen_ai.conversation.id": conversation} if conversation else {}
        trace = f"{1 if one_trace else number:032x}"
        at = 10 * number
        nodes.append(Node(number, None, at, at + 5, attributes, not request.said, trace=trace))
    return nodes


def as_spans(requests, conversation=None, one_trace=False):
    return otlp(span_nodes(requests, conversation, one_trace))


def findings(log):
    """The number of each refund that was judged, with its finding."""
    found = audit(log)
    assert not found.unreadable
    return sorted((finding.arguments["n"], finding.verdict) for finding in found.findings)


def in_every_form(requests, conversation=None):
    """The findings, which must not depend on how the requests were logged."""
    found = findings(as_lines(requests, conversation))
    assert findings(as_spans(requests, conversation)) == found
    if conversation:
        assert findings(as_spans(requests, one_trace=True)) == found
    return found


def deserved(history, order):
    """The finding for a refund that is made after all of this history."""
    results = [said.calls[0] for said in history if said.role == "tool"]
    seen = {call.arguments["id"]: call.result for call in results if call.tool == "get_order"}
    if order not in seen:
        return "wrong_record" if seen else "unchecked"
    return "grounded" if seen[order] == PAID else "against_evidence"


class Run(NamedTuple):
    requests: list
    deserved: dict


def random_run(pick, numbers, prefix, keep):
    """A run with retries, regenerated turns, edits and forks. A failed request has no reply."""
    run, inputs, history = Run([], {}), [], [ASK]
    for _ in range(pick.randint(4, 14)):
        inputs.append(history)
        shown = history[-keep:] if keep else history
        if pick.random() < 0.25:
            reply = [Said("assistant", pick.choice(["More?", "Sure?"])), random_user(pick)]
        else:
            calls = [random_call(pick, next(numbers), prefix) for _ in range(pick.randint(1, 2))]
            for call in (call for call in calls if call.tool == "refund"):
                run.deserved[call.arguments["n"]] = deserved(history, call.arguments["id"])
            reply = turn(*calls)
        tries = [[], [], [], [], [Asked(shown, None)], [Asked(shown, reply[0])]]
        run.requests.extend([*pick.choice(tries), Asked(shown, reply[0])])
        history = next_history(pick, history + reply, inputs)
    return run


def random_user(pick):
    return Said("user", pick.choice(["Yes.", "No.", "Go on."]))


def random_call(pick, number, prefix):
    order = pick.choice("AB")
    if pick.random() < 0.5:
        return refund(number, order, prefix)
    return get(number, order, pick.choice([PAID, PAID, UNPAID]), prefix)


def next_history(pick, whole, inputs):
    event = pick.choices(["go on", "regenerate", "fork", "edit"], [6, 1, 1, 1])[0]
    if event == "go on":
        return whole
    earlier = inputs[-1] if event == "regenerate" else pick.choice(inputs)
    if event != "edit":
        return earlier
    if earlier[-1].role == "user":
        return [*earlier[:-1], random_user(pick)]
    return [*earlier[:-1], with_result(earlier[-1], pick.choice([PAID, UNPAID]))]


def with_result(said, text):
    return Said("tool", text, (said.calls[0]._replace(result=text),))


@pytest.mark.parametrize("conversation", [None, "c"])
@pytest.mark.parametrize("prefix", [RANDOM_ID, "c"])
@pytest.mark.parametrize("keep", [None, 3, 5])
def test_a_random_run_has_the_same_findings_as_lines_and_as_spans(keep, prefix, conversation):
    for seed in range(6):
        run = random_run(random.Random(seed), count(), prefix, keep)
        found = in_every_form(run.requests, conversation)
        assert {number for number, _ in found} == run.deserved.keys()
        assert all(run.deserved[n] == "grounded" for n, verdict in found if verdict == "grounded")
        if not keep and (conversation or prefix == RANDOM_ID):
            assert found == sorted(run.deserved.items())


def test_runs_that_are_logged_together_lend_each_other_nothing():
    for seed in range(6):
        pick, numbers = random.Random(seed), count()
        runs = [random_run(pick, numbers, RANDOM_ID, None) for _ in range(3)]
        mixed = [r for rs in zip_longest(*(run.requests for run in runs)) for r in rs if r]
        assert in_every_form(mixed) == sorted(pair for run in runs for pair in run.deserved.items())


@pytest.mark.parametrize("conversation", [None, "c"])
@pytest.mark.parametrize("keep", [None, 1, 2])
def test_a_regenerated_turn_has_not_seen_what_the_first_try_looked_up(keep, conversation):
    start = [ASK, *turn(get(1, "A"))]
    first = requests_of([*start, *turn(get(2, "B")), BYE], keep)
    again = requests_of([*start, calling(refund(3, "B"), refund(4, "A"))], keep)[-1]
    assert in_every_form([*first, again], conversation) == [(3, "wrong_record"), (4, "grounded")]


@pytest.mark.parametrize("opening", [ASK, Said("user", "Refund them at once.")])
def test_a_conversation_that_begins_again_keeps_no_lookup(opening):
    first = requests_of([ASK, *turn(get(1, "A")), BYE])
    again = Asked([opening], calling(refund(2, "A")))
    assert in_every_form([*first, again], "c") == [(2, "unchecked")]


def test_a_server_that_keeps_the_history_keeps_the_lookups():
    history = [ASK, *turn(get(1, "A")), BYE, Said("user", "Go on."), calling(refund(2, "A"))]
    assert findings(as_spans(requests_of(history, keep=1), "c")) == [(2, "grounded")]


def test_a_trimmed_history_that_fits_two_branches_carries_no_lookup():
    talk = [Said("assistant", "More?"), Said("user", "Yes."), Said("assistant", "Sure?")]
    branches = [[ASK, *turn(get(n, order)), *talk] for n, order in enumerate("BA")]
    last = Asked([*talk[1:], Said("user", "Go on.")], calling(refund(2, "A")))
    logged = [request for branch in branches for request in requests_of(branch)]
    assert in_every_form([*logged, last], "c") == [(2, "undecidable")]
    assert in_every_form([*logged[3:], last], "c") == [(2, "grounded")]


@pytest.mark.parametrize(
    ("text", "verdict"), [("[cleared]", "grounded"), (UNPAID, "against_evidence")]
)
def test_an_old_result_that_was_cleared_counts_and_one_that_was_edited_does_not(text, verdict):
    history = [ASK, *turn(get(1, "A")), *turn(refund(2, "A"))]
    rewritten = [*history[:2], with_result(history[2], text), *history[3:]]
    tries = [Asked(rewritten, calling(refund(number, "A"))) for number in (3, 4)]
    found = in_every_form([*requests_of(history), *tries])
    assert found == [(2, "grounded"), (3, verdict), (4, verdict)]


@pytest.mark.parametrize(
    ("quoted", "expected"),
    [
        ({"id": "A", "n": 2, "notify": False}, [(2, "grounded")]),
        ({"id": "B", "n": 2}, [(2, "grounded"), (2, "wrong_record")]),
    ],
)
def test_a_call_that_is_quoted_with_other_arguments_is_judged_as_both(quoted, expected):
    start, made = [ASK, *turn(get(1, "A"))], refund(2, "A")
    last = Asked([*start, *turn(made._replace(arguments=quoted))], BYE)
    assert in_every_form([*requests_of([*start, calling(made)]), last]) == expected


def test_conversations_that_differ_only_in_arguments_stay_apart_though_their_ids_are_equal():
    runs = [[ASK, *turn(get(1, order)), *turn(refund(2, "A")), BYE] for order in "AB"]
    requests = [request for run in runs for request in requests_of(run)]
    assert in_every_form(requests) == [(2, "grounded"), (2, "wrong_record")]


def test_a_failure_that_only_a_span_shows_holds_in_a_branch_that_quotes_the_call():
    lookup = get(1, "A")
    history = [ASK, *turn(get(0, "B")), BYE, Said("user", "Go on."), *turn(lookup)]
    edited = [*history[:4], Said("user", "Go on, please."), *history[5:]]
    requests = [*requests_of(history), Asked(edited, calling(refund(2, "A")))]
    spans = span_nodes(requests, one_trace=True)
    failure = Node(9, None, 36, 37, genai(lookup), failed=True, trace=spans[0].trace)
    assert findings(otlp([*spans, failure])) == [(2, "failed_lookup")]


def test_calls_that_were_made_together_may_be_quoted_one_by_one():
    together = get(1, "A"), refund(2, "B")
    last = Asked([ASK, *turn(together[0]), *turn(together[1])], calling(refund(3, "A")))
    found = in_every_form([Asked([ASK], calling(*together)), last])
    assert found == [(2, "unchecked"), (3, "grounded")]


def test_a_trimmed_history_is_followed_though_the_provider_reuses_an_id():
    history = [ASK, *(said for n in (1, 2, 3, 2) for said in turn(get(n, "AB"[n > 1])))]
    requests = requests_of([*history, calling(refund(4, "A"))], keep=4)
    assert in_every_form(requests) == [(4, "grounded")]


def test_a_second_try_does_not_replace_a_first_that_a_tool_ran():
    start, first = [ASK, *turn(get(0, "A"))], refund(1, "A")
    requests = [Asked(start, calling(call)) for call in (first, first._replace(id=RANDOM_ID))]
    spans = span_nodes([Asked([ASK], start[1]), *requests], one_trace=True)
    ran = Node(9, None, 26, 27, genai(first), trace=spans[0].trace)
    assert findings(otlp(spans)) == [(1, "grounded")]
    assert findings(otlp([*spans, ran])) == [(1, "grounded")] * 2


@pytest.mark.parametrize("pinned", [0, 3])
def test_joining_a_trimmed_run_takes_work_in_proportion_to_its_length(pinned, monkeypatch):
    statements, connect = [], join_store.ThreadStore.store.func

    def traced(self):
        store = connect(self)
        store.set_trace_callback(statements.append)
        return store

    monkeypatch.setattr(join_store.ThreadStore.store, "func", traced)

    def work(turns):
        history = [ASK, *(said for n in range(turns) for said in turn(get(n, "A")))]
        requests = [
            Asked(heard[:pinned] + heard[pinned:][-4:], reply)
            for heard, said in requests_of(history)
            for reply in (said, BYE)
        ]
        statements.clear()
        transcript, *_ = read_values([[*map(json.loads, as_lines(requests).splitlines())]])
        assert sum(step.kind == "call" for step in transcript.steps) == turns
        return len(statements)

    assert work(300) < 3.3 * work(100)
