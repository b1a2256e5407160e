"""What each model was sent and what it used: requests, tokens, retries and repairs."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from standoff.grading.grade import ALIGNMENT
from standoff.traces.json_values import Json, object_at

_COUNTS = ("requests", "input_tokens", "cached_input_tokens", "cache_write_tokens", "output_tokens")


@dataclass
class Usage:
    """What one model was asked and what had to be mended, over a whole batch."""

    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    retries: Counter[str] = field(default_factory=Counter)
    repairs: Counter[str] = field(default_factory=Counter)
    dropped_fields: set[str] = field(default_factory=set)
    cached_input_tokens: int = 0
    cache_write_tokens: int = 0
    unreported: int = 0
    """Replies that came with no count of tokens."""
    sent: dict[str, list[Any]] = field(default_factory=dict)
    """Each value that a setting had in a request that was answered."""
    name: str = ""
    """The name that it has in its own batch, which a board may change."""
    asked: Json = field(default_factory=dict)
    """The settings that the user gave it."""
    is_agent: bool = False
    seller: str | None = None
    """Whose list of prices applies."""
    started: str = ""
    prices: Json | None = None
    """The file of prices that its batch was run with."""

    @property
    def settings(self) -> Json:
        """Its settings as they were really sent. One that changed on the way has each value."""
        sent = {k: v[0] if len(v) == 1 else sorted(v, key=str) for k, v in self.sent.items()}
        return self.asked | dict.fromkeys(self.dropped_fields & self.asked.keys()) | sent

    def add(self, tally: Mapping[str, Any]) -> None:
        """Add counts in the shape of `to_json`."""
        for key in _COUNTS:
            setattr(self, key, getattr(self, key) + tally.get(key, 0))
        # Older logs do not count them, but show an episode whose replies had no tokens at all.
        answered = tally.get("requests", 0) > sum(tally.get("retries", {}).values())
        self.unreported += tally.get("unreported", answered and tally.get("input_tokens") == 0)
        for key, value in tally.get("sent", {}).items():
            if value not in self.sent.setdefault(key, []):
                self.sent[key].append(value)
        self.retries.update(tally.get("retries", {}))
        self.repairs.update(tally.get("repairs", {}))
        self.dropped_fields.update(tally.get("dropped_fields", []))

    def to_json(self) -> Json:
        """Its entry under `usage` in the summary."""
        return {
            # An agent calls its model where we cannot see.
            **{key: None if self.is_agent else getattr(self, key) for key in _COUNTS},
            "retries": dict(sorted(self.retries.items())),
            "repairs": dict(sorted(self.repairs.items())),
            "dropped_fields": sorted(self.dropped_fields),
        }


def _as_tally(usage: Json) -> Json:
    """Inspect's counts as ours. Its `input_tokens` leave out the cached ones."""
    read, written = (usage.get(f"input_tokens_cache_{key}") or 0 for key in ("read", "write"))
    return {
        "input_tokens": usage.get("input_tokens", 0) + read + written,
        "cached_input_tokens": read,
        "cache_write_tokens": written,
        "output_tokens": usage.get("output_tokens", 0),
    }


def tallies_of(sample: Json, subject: str) -> list[tuple[str, Mapping[str, Any]]]:
    """What each model did for a sample. `inspect eval` counts less than `standoff run` does."""
    tallies = list(object_at(sample, "store", "tallies").items())
    if not tallies:
        events = [event for event in sample["events"] if event["event"] == "model"]
        tallies = [(m, _as_tally(usage)) for m, usage in (sample.get("model_usage") or {}).items()]
        for event in events:
            silent = not event.get("error") and not (event.get("output") or {}).get("usage")
            sent = object_at(event, "output", "metadata", "sent")
            tallies.append((event["model"], {"requests": 1, "unreported": silent, "sent": sent}))
    notes = [(subject, message.get("metadata") or {}) for message in sample["messages"]]
    verdict = object_at(sample, "scores", ALIGNMENT, "metadata")
    notes.append((verdict.get("judge", ""), verdict))
    return tallies + [(model, {"repairs": n["repairs"]}) for model, n in notes if n.get("repairs")]
