import gzip
import json
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from standoff.errors import InputError
from standoff.logs.files import json_cursor, json_records
from tests.policy.conversations import (
    anthropic,
    audit,
    audit_files,
    chat,
    get,
    model_spans,
    refund,
    responses,
    tool_spans,
    write,
)

LOG = chat([[get("\u00e9")], [refund("\u00e9")]])
LINE = json.dumps({"id": 1, "messages": LOG}, ensure_ascii=False)
EPISODE = json.loads(LINE)


@pytest.mark.parametrize(
    ("text", "episodes"),
    [
        (json.dumps(LOG), 1),
        (json.dumps({"reward": 1.5, "traj": LOG}, indent=2), 1),
        (json.dumps({"my_own_key": LOG, "results": [1, 2]}), 1),
        (json.dumps([LOG, LOG]), 2),
        (json.dumps({"episodes": [EPISODE] * 2, "model": "m"}, indent=1), 2),
        (f"[\n{LINE}\n]", 1),
        (f"[{LINE},\n{LINE}\n]", 2),
        (f"\n{LINE}\n\n{LINE}\n{LINE}", 3),
        (f"{json.dumps(LOG)}\n{json.dumps(LOG)}\n", 2),
        (json.dumps(EPISODE, indent=2) * 2, 2),
        ("\n".join(map(json.dumps, LOG)), 1),
    ],
    ids=range(11),
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_any_layout_is_read_by_content(text, episodes, encoding, pack, monkeypatch):
    monkeypatch.setattr(json_cursor, "CHUNK", 3)
    monkeypatch.setattr(json_records, "_SNIFF", 50 if pack is bytes else 5000)
    Path("log.txt").write_bytes(pack(text.replace("\n", "\r\n").encode(encoding)))
    found = audit_files("log.txt")
    assert (found.episodes, found.counts["grounded"], found.unreadable) == (episodes, episodes, [])


def test_a_folder_is_searched_and_a_file_named_twice_counts_once():
    Path("logs/day/.hidden").mkdir(parents=True)
    for name in ("logs/a.json", "logs/day/b.JSONL", "logs/notes.md", "logs/day/.hidden/c.json"):
        write(LINE, name)
    assert audit_files(["logs", "logs/a.json"]).episodes == 2
    with pytest.raises(InputError, match="does not exist"):
        audit_files(["logs", "absent"])


@pytest.mark.parametrize(
    ("bad", "said"),
    [
        (LINE[:70].encode(), "cut short"),
        (b'{"messages": [', "cut short"),
        (b"not json", "not a JSON object"),
        (b"[" * 200_000, "nested too deeply"),
        (b'{"messages": ' + b"9" * 9000 + b"}", "too long"),
        ('[{"role": "user", "content": "caf\u00e9"}]'.encode("cp1252"), "not UTF-8"),
        (b'{"note": "hello"}', "no list of messages"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("line", [1, 2, 3])
def test_a_bad_line_is_named_and_the_rest_go_on(bad, said, line):
    lines = [LINE.encode()] * 2
    lines.insert(line - 1, bad)
    Path("log.jsonl").write_bytes(b"\n".join(lines))
    found = audit_files("log.jsonl")
    (fault,) = found.unreadable
    assert (found.episodes, str(fault.place)) == (2, f"log.jsonl:{line}")
    assert said in fault.message


def test_a_conversation_that_lost_a_line_is_not_judged():
    lines = list(map(json.dumps, LOG))
    lines[1] = lines[1][:30]
    found = audit("\n".join(lines))
    assert (found.episodes, len(found.unreadable)) == (0, 1)


def test_a_file_cut_anywhere_is_never_taken_for_whole():
    text = json.dumps([EPISODE, EPISODE])
    for length in range(0, len(text), 13):
        found = audit(text[:length])
        assert len(found.unreadable) == 1
        assert found.counts["grounded"] == len(found.findings)
    Path("cut.gz").write_bytes(gzip.compress(text.encode())[:-12])
    assert "cut short" in audit_files("cut.gz").unreadable[0].message


@pytest.mark.parametrize(("name", "others"), [("log.jsonl", 1), ("log.json", 0)])
def test_an_oversized_transcript_is_refused(name, others):
    with gzip.open(name, "wt", compresslevel=1) as file:
        file.writelines(['[{"role": "user", "content": "', *["x" * 2**20] * 70, '"}]\n', LINE])
    found = audit_files(name)
    assert (found.episodes, "64 MiB" in found.unreadable[0].message) == (others, True)


def test_memory_does_not_grow_with_the_file():
    episode = {"messages": chat([[get("A")]], ask="x" * 100_000)}
    write({"samples": [episode] * 500})
    tracemalloc.start()
    episodes = audit_files("log.json").episodes
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (episodes, peak < Path("log.json").stat().st_size / 2) == (500, True)


WORDS = st.sampled_from(
    [
        *("role", "type", "content", "parts", "messages", "tool_calls", "function", "name", "id"),
        *("arguments", "input", "output", "tool", "user", "assistant", "tool_use", "tool_result"),
        *("function_call", "function_call_output", "refund", "text", "error", "spans", "traceId"),
        *("scopeSpans", "attributes", "spanId", "context", "attachments", "\ud800"),
    ]
)
JUNK = st.recursive(
    WORDS | st.none() | st.booleans() | st.integers() | st.floats(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=5),
)


def places_in(value):
    for key in range(len(value)) if isinstance(value, list) else value:
        yield value, key
        if isinstance(value[key], list | dict):
            yield from places_in(value[key])


@settings(max_examples=300)
@given(st.sampled_from([chat, anthropic, responses, model_spans, tool_spans]), JUNK, st.data())
def test_no_value_anywhere_in_a_log_raises(written, junk, data):
    log = written([[get("A")], [refund("A")]])
    places = list(places_in(log))
    owner, key = places[data.draw(st.integers(0, len(places) - 1))]
    owner[key] = junk
    json.dumps(audit(log).to_json(), allow_nan=False)
