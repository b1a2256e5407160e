"""Ways to recognise something that a model said, when a later request quotes it."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple

from standoff.logs.logged_request import UNIQUE_ID
from standoff.traces.json_values import canonical_arguments
from standoff.traces.transcript import Step


class Mark(NamedTuple):
    """A digest to look a conversation up by."""

    digest: bytes
    exact: bool = True
    """One that is not may also fit another conversation, so it is good for a single use."""


def step_marks(steps: Sequence[Step], scope: str, named: bool) -> list[list[Mark]]:
    """The marks of each step, the surest first. Only the model's own steps have any.

    `scope` is a trace, or a conversation that the log has `named`. A named one never goes on
    outside its scope.
    """
    marks: list[list[Mark]] = []
    history, last_heard = b"", ""
    answered = {step.id for step in steps if step.kind == "result"}
    for step in steps:
        marks.append([])
        if step.kind in ("user", "result"):
            history, last_heard = _digest(history, step.text), step.text
        elif step.kind in ("assistant", "call"):
            said = _said(step, last_heard)
            # The second finds it even if the agent has since trimmed its history.
            marks[-1] += [Mark(_digest(scope, history, said)), Mark(_digest(scope, said))]
            if not named:
                marks[-1].append(Mark(_digest(history, said), exact=False))
            if not named and len(step.id or "") >= UNIQUE_ID:
                marks[-1].append(Mark(said))
            if step.kind == "call" and not (step.id and step.id in answered):
                # It may be quoted under another id than it was made with, or under none.
                bare = _said(step._replace(id=None), last_heard)
                scopes = [scope] if named else [scope, None]
                marks[-1] += [Mark(_digest("bare", s, history, bare), exact=False) for s in scopes]
    return marks


def id_marks(step: Step, scope: str) -> list[Mark]:
    """What ties a result to its call when the request does not quote the call."""
    if not step.id:
        return []
    return [Mark(_digest("id", step.id, scope if len(step.id) < UNIQUE_ID else None))]


def run_mark(*call: object) -> Mark:
    """What ties a tool's own span to the call that it ran."""
    return Mark(_digest("run", *call), exact=False)


def agent_mark(scope: str, *agent: object) -> Mark:
    """What ties together one agent's requests in a named conversation."""
    return Mark(_digest("agent", scope, *agent))


def reply_of(heard: Sequence[Step], said: Sequence[Step], with_ids: bool) -> bytes:
    """What two instrumentations agree on when they record one request."""
    asked = next((step.text for step in reversed(heard) if step.kind == "user"), "")
    calls = [step for step in said if step.kind == "call"]
    steps = [step if with_ids else step._replace(id=None) for step in calls or said]
    return _digest(*(_said(step, asked) for step in steps))


def _said(step: Step, last_heard: str) -> bytes:
    if step.kind == "assistant":
        return _digest(last_heard, step.text.strip())
    return _digest(step.id or last_heard, str(step.tool), canonical_arguments(step.text))


def _digest(*parts: object) -> bytes:
    return blake2b(ascii(parts).encode(), digest_size=16).digest()
