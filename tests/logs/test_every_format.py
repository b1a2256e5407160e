"""What holds of every format at once."""

import json
import random
from collections import Counter
from pathlib import Path

import pytest

import standoff
from standoff.logs import read_transcripts
from standoff.policy.log_listing import listing_of
from tests.logs import writers_dialects, writers_sessions, writers_spans
from tests.policy.conversations import audit_files, write
from tests.support.tools import SHARED

WRITERS = writers_dialects.WRITERS | writers_sessions.WRITERS | writers_spans.WRITERS
WITHOUT_ERROR_MARK = writers_dialects.WITHOUT_ERROR_MARK | writers_sessions.WITHOUT_ERROR_MARK
JUNK = [None, 7, -1, 2**70, 1e99, True, "", "user", "\ud800", "<tool_call>", [], [None], [[1]]]
JUNK += [{}, [{}], {"type": []}, {"role": "user"}]


def conversation(pick, marks_errors):
    """Turns, and the finding that each refund in them deserves."""
    turns, findings, records, tried = [("user", "Refund my orders.")], [], {}, set()
    for _ in range(pick.randint(2, 7)):
        calls, heard = [], []
        for _ in range(pick.randint(1, 3)):
            id = pick.choice(["A", "é"])
            if pick.random() < 0.5:
                paid = pick.choice([True, True, False, None])
                marked = paid is None and marks_errors
                text = "Error: down" if paid is None and not marked else json.dumps({"paid": paid})
                calls.append(("get_order", {"id": id}, text, marked))
                heard.append((id, paid))
                continue
            calls.append(("refund", {"id": id}, "Done.", False))
            if id in records:
                findings.append("grounded" if records[id] else "against_evidence")
            else:
                blind = "wrong_record" if records else "unchecked"
                findings.append("failed_lookup" if id in tried else blind)
        records |= {id: paid for id, paid in heard if paid is not None}
        tried |= {id for id, _ in heard}
        turns += [("calls", calls), *pick.choice([[], [], [("say", "More?"), ("user", "Yes.")]])]
    return [*turns, ("calls", [("note", {}, "ok", False)]), ("say", "Bye.")], findings


def text_of(name, log):
    in_lines = name in writers_sessions.WRITERS and isinstance(log, list)
    return "\n".join(map(json.dumps, log)) if in_lines else json.dumps(log)


@pytest.mark.parametrize("name", WRITERS)
def test_one_conversation_gives_the_same_findings_in_every_format(name):
    for seed in range(4):
        turns, findings = conversation(random.Random(seed), name not in WITHOUT_ERROR_MARK)
        found = audit_files(write(text_of(name, WRITERS[name](turns))))
        assert (found.episodes, found.unreadable) == (1, [])
        assert [finding.verdict for finding in found.findings] == findings


def lines_of(log):
    """The log with each of its messages, requests or spans on a line, if it is a list of them."""
    return list(map(json.dumps, log)) if isinstance(log, list) else [json.dumps(log)]


@pytest.mark.parametrize("name", WRITERS)
def test_a_finding_has_the_first_line_that_holds_its_call(name):
    ids = ("first-order", "second-order", "third-order")
    one, two, three = (("refund", {"id": id}, "Done.", False) for id in ids)
    turns = [("user", "Go."), ("calls", [one]), ("user", "More."), ("calls", [two, three])]
    lines = lines_of(WRITERS[name]([*turns, ("say", "Bye.")]))
    found = audit_files(write("\n".join(lines), "log.jsonl"))
    # Each event of OpenHands' quotes the whole reply.
    own = [
        line.partition("tool_call_metadata")[0] for line in lines if name == "openhands"
    ] or lines
    expected = [next(n for n, line in enumerate(own, 1) if id in line) for id in ids]
    expected = [n - (name == "langsmith-patches") for n in expected]  # A run begins at its post.
    assert [finding.to_json()["line"] for finding in found.findings] == expected


def test_a_finding_in_a_rotated_log_and_its_harvest_have_the_file_of_the_call():
    calls = [("calls", [("refund", {"id": id}, "Done.", False)]) for id in "AB"]
    lines = lines_of(writers_sessions.named_lines([("user", "Go."), *calls]))
    Path("logs").mkdir()
    write("\n".join(lines[:3]), "logs/a.jsonl.1")
    write("\n".join(lines[3:]), "logs/a.jsonl")
    places = [(Path(f.place.file).name, f.place.line) for f in audit_files("logs").findings]
    assert places == [("a.jsonl.1", 2), ("a.jsonl", 1)]
    harvested = standoff.harvest("rules.yaml", "logs", out="harvested").actions
    assert [(Path(action.file).name, action.line) for action in harvested] == places


@pytest.mark.parametrize("name", writers_spans.WRITERS)
def test_a_failed_span_gives_its_message_to_the_story_and_changes_no_id(name):
    calls = [("get_order", {"id": "A"}, "500", True), ("refund", {"id": "A"}, "Done.", False)]
    log = json.dumps(WRITERS[name]([("user", "Go."), *(("calls", [call]) for call in calls)]))
    (told,), (untold,) = (
        audit_files(write(text)).findings for text in (log, log.replace(writers_spans.WHY, "500"))
    )
    assert (writers_spans.WHY in told.story, told.id) == (True, untold.id)


def mutated(value, pick):
    if pick.random() < 0.01:
        return pick.choice(JUNK)
    if isinstance(value, str) and value.startswith(("[{", '{"')):
        return json.dumps(mutated(json.loads(value), pick))
    if isinstance(value, dict):
        return {key: mutated(v, pick) for key, v in value.items() if pick.random() > 0.005}
    if isinstance(value, list):
        copies = (pick.choices([0, 1, 2], [1, 60, 1])[0] for _ in value)
        return [mutated(v, pick) for v, n in zip(value, copies, strict=True) for _ in range(n)]
    return value


@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_log_is_read_or_named_and_never_raises(name):
    pick = random.Random(name)
    log = WRITERS[name](conversation(random.Random(1), False)[0][-5:])
    for round in range(10):
        text = text_of(name, mutated(log, pick))
        if round % 4 == 0:
            cut = pick.randrange(len(text))
            text = text[:cut] + text[cut + pick.choice([1, 40, len(text)]) :]
        found = listing_of(read_transcripts([Path(write(text))]))
        assert found.files or found.unreadable


@pytest.mark.shared
def test_each_shared_log_has_the_counts_that_are_expected_of_it():
    logs = SHARED / "logs"
    for name, entry in json.loads(Path(logs, "expected.json").read_bytes()).items():
        found = standoff.audit(logs / entry["rules"], logs / name)
        counts = Counter(finding.verdict for finding in found.findings)
        assert (name, counts, found.unreadable) == (name, entry["counts"], [])
