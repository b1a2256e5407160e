"""Joins logged requests into conversations, whether they came as lines or as spans.

Each request repeats its history or names it, so reading each alone would count an action many
times. A request leaves a *tip*, and a later one goes on from the furthest tip that it quotes.

- An open tip is used up, so two customers who say the same stay two.
- From a used tip, the request is a second try that replaces the first, or else a branch. A branch
  sees nothing that came after the tip.
- A trimmed history finds its tip by its last steps. If those fit several, nothing is carried over.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, dropwhile, islice
from typing import NamedTuple

from standoff.logs.join_branches import Branches
from standoff.logs.join_keys import MODEL_KINDS, RequestKeys, has_unique_id, identity, last_calls
from standoff.logs.join_store import Part, ThreadStore, Tip
from standoff.logs.logged_request import NO_INPUT, LoggedRequest
from standoff.traces.json_values import arguments_agree, canonical_arguments, parsed
from standoff.traces.transcript import LogTranscript, Step

_ON_SERVER = Step("gap", "earlier turns are kept on the server")
_FROM_PARENT = Step("gap", "a sub-agent was given its parent's history")
_AMBIGUOUS = Step("gap", "a trimmed history fits more than one conversation")
_MAX_PARTS_PER_STEP = 4
"""How far back a quoted step is looked for, which keeps the work in proportion to the log."""


class Joiner:
    """Takes requests in the order in which they were made, and gives their conversations."""

    def __init__(self) -> None:
        self._threads, self._branches = ThreadStore(), Branches()

    def add(self, request: LoggedRequest) -> bool:
        """Add a request. False if it only repeats what an earlier one holds."""
        return _Joining(request, self._threads).run()

    def transcripts(self) -> Iterator[LogTranscript]:
        """Every conversation, but for branches that add no call."""
        if not self._threads.is_open:
            return
        # A reply that was logged apart from its request is most often quoted by the next one.
        lone = {call for reply, _ in self._threads.transcripts(lone=True) for call in _calls(reply)}
        quoted: Counter[int] = Counter()
        has_requests = False
        for transcript, name in self._threads.transcripts(lone=False):
            has_requests = True
            quoted.update(call for call in (_calls(transcript) if lone else ()) if call in lone)
            yield self._branches.with_calls_of_others(transcript, name)
        for reply, _ in self._threads.transcripts(lone=True):
            own = Counter(_calls(reply))
            is_bare = all(step.kind not in ("unread", "user", "result") for step in reply.steps)
            if has_requests and is_bare and all(quoted[c] >= n for c, n in own.items()):
                quoted.subtract(own)
            else:
                yield reply

    def close(self) -> None:
        """Delete what was kept. It can then be used again."""
        self._threads.close()
        self._branches.close()


class _Start(NamedTuple):
    """Where a request goes on from."""

    tip: Tip | None = None
    known: int = 0
    """How many of its steps need not be judged again."""
    gap: Step | None = None
    """Why there is no tip, though the conversation had begun."""
    is_trimmed: bool = False
    """Whether the conversation may hold more than the request quotes."""
    repeated: Sequence[Step] = ()
    """The known steps after the tip. They are stored again, as this request has them."""


class _Joining:
    """Finds the place of one request, and stores it there."""

    def __init__(self, request: LoggedRequest, threads: ThreadStore) -> None:
        self._request, self._threads = request, threads
        self._steps = request.transcript.steps
        self._keys = RequestKeys(request)
        self._is_request = request.input_length is not None
        self._is_lone_reply = self._steps[: request.input_length][-1:] == [NO_INPUT]

    def run(self) -> bool:
        if self._is_already_stored() or not (start := self._find_start()):
            return False
        self._store(self._keep_sub_agent_apart(start))
        return True

    def _is_already_stored(self) -> bool:
        """Whether it was logged twice, or a record that was read earlier quotes all of it."""
        request, threads = self._request, self._threads
        if request.response_id and request.follows not in (None, request.latest_of):
            # Ids alone do not show that it was logged twice: some servers count from 1 in each run.
            return not threads.meet(hash((request.response_id, request.follows, *self._steps)))
        if self._is_request and (key := self._keys.of_copy()) and not threads.meet(key):
            return True
        if request.follows:
            return False
        # States may come in any order, and so may requests whose calls have random ids.
        has_unique_call = self._is_request and any(map(has_unique_id, self._steps))
        return (request.is_state or has_unique_call) and self._is_late()

    def _is_late(self) -> bool:
        """Whether an earlier record quotes all of it. If not, note what this one quotes."""
        whole = self._keys.history[-1]
        if self._threads.has_met(whole):
            return True
        # Two equal requests may be two conversations, but two equal states are one.
        for key in dict.fromkeys(filter(None, reversed(self._keys.history))):
            if (key != whole or self._request.is_state) and not self._threads.meet(key):
                break  # The shorter ones were met with it.
        return False

    def _find_start(self) -> _Start | None:
        """None if the request adds nothing to the conversation that it quotes."""
        if follows := self._request.follows:
            tip = next(iter(self._threads.tips([_name_key(follows)])), None)
            return _Start(tip, gap=None if tip else _ON_SERVER, is_trimmed=True)
        if self._is_lone_reply:
            return _Start()
        tips = self._history_tips()
        earlier = [tip for tip in tips if self._is_before_end(tip.reach)]
        trimmed = self._trimmed_start(next(iter(earlier), None)) if self._is_request else None
        if not earlier and not self._is_request and (turn := self._next_turn_start()):
            return turn
        return trimmed or self._whole_start(tips, earlier)

    def _next_turn_start(self) -> _Start | None:
        """The start of messages that go on from the last ones of their conversation."""
        if not (name := self._request.latest_of) or not self._steps:
            return None
        tips = self._threads.tips([_name_key(name)])
        opening = hash((name, next((s for s in self._steps if s.kind != "system"), None)))
        is_later = self._threads.is_later(_name_key(name), self._request.position)
        begins = self._steps[0].kind == "system" or self._threads.has_met(opening)
        if begins or not (tips and is_later):
            self._threads.meet(opening)  # It is a conversation from its start.
            return None
        # A window over the conversation repeats its last steps.
        stored = [identity(step) for step in next(self._threads.parts(tips[0].part)).steps]
        own = list(map(identity, self._steps))
        overlaps = (n for n in range(min(len(own), len(stored)), 1, -1) if own[:n] == stored[-n:])
        known = next(overlaps, 0)
        # But a whole turn that is like the last, with no random id to show it, was played again.
        is_again = self._steps[0].kind == "user" and not any(
            map(has_unique_id, self._steps[:known])
        )
        return _Start(tips[0], 0 if is_again else known, is_trimmed=True)

    def _history_tips(self) -> list[Tip]:
        """The tips whose whole history it quotes, from the furthest back to the first open one."""
        tips, input_length = [], self._request.input_length or 0
        for reach in range(len(self._steps), 0, -1):
            keys = [self._keys.history[reach]]
            if reach <= input_length:
                keys.append(self._keys.without_ids[reach])
            for tip in self._threads.tips(keys, reach)[:1]:
                tips.append(tip)
                if tip.is_open and self._is_before_end(reach):
                    return tips
        return tips

    def _is_before_end(self, reach: int) -> bool:
        return self._keys.history[reach] != self._keys.history[-1]

    def _whole_start(self, tips: list[Tip], earlier: list[Tip]) -> _Start | None:
        """The start of a request that quotes all of its history."""
        if not earlier:
            return _Start()
        furthest, nearest = tips[0], earlier[-1]
        between = self._steps[nearest.reach : furthest.reach]
        if nearest.is_open and not any(map(has_unique_id, between)):
            return _Start(nearest, nearest.reach)
        if not self._is_request:
            # Whole conversations that are equal are several, unless one still waits for a reply.
            waits = self._steps[-1].kind in ("user", "result")
            return None if waits and furthest.reach == len(self._steps) else _Start()
        shares_call = any(step.kind == "call" for step in self._steps[: furthest.reach])
        if not shares_call and not self._request.inside_tool:
            return _Start()  # Words alone may be another customer's, and are no action to repeat.
        return _Start(furthest, furthest.reach) if furthest in earlier else None

    def _trimmed_start(self, whole: Tip | None) -> _Start | None:
        """The start of a request whose last steps lead further than its whole history does."""
        first = whole.reach if whole else 0
        reaches = range(self._request.input_length or 0, first if whole else -1, -1)
        tips_at = (self._threads.tips(self._keys.to_find(n), n) for n in reaches)
        found = (tips for tips in tips_at if tips and self._is_before_end(tips[0].reach))
        if not (tips := next(found, [])):
            return None
        quote = _Quote(self._steps[: tips[0].reach], first, self._threads.parts(tips[0].part))
        # A new call must not be passed over, or it would never be judged.
        new_call, edit = quote.first_new_call(), quote.first_edit()
        if not (
            tips := next((own for own in chain([tips], found) if own[0].reach <= new_call), [])
        ):
            return None
        if (known := tips[0].reach) > edit:  # The conversation branches ahead of the edit.
            tips = next((own for own in found if own[0].reach <= edit), [whole] if whole else tips)
        if len(tips) > 1:
            return _Start(None, known, _AMBIGUOUS, repeated=quote.with_failures(0, known))
        repeated = quote.with_failures(tips[0].reach, known)
        return _Start(tips[0], known, is_trimmed=tips[0] != whole, repeated=repeated)

    def _keep_sub_agent_apart(self, start: _Start) -> _Start:
        """What a sub-agent goes on to see, its parent does not."""
        tool = self._request.inside_tool
        if tool and start.tip and not self._threads.is_inside(start.tip.thread, tool):
            return start._replace(tip=None, gap=_FROM_PARENT, repeated=())
        return start

    def _store(self, start: _Start) -> None:
        request, threads = self._request, self._threads
        new = self._steps[start.known :]
        if start.tip and not start.known:
            new = [step for step in new if step.kind != "system"]
        thread = self._thread_for(start, new)
        if start.gap:
            threads.append(thread, Part([start.gap]))
        if start.repeated:
            keys = self._tip_keys(start, start.known)
            threads.append(thread, Part(start.repeated, is_repeated=True), keys)
        keys = self._tip_keys(start, len(self._steps)) | {*map(_name_key, self._names())}
        threads.append(thread, Part(new, request.ending, place=request.transcript.place), keys)
        threads.add_tools(thread, request)

    def _thread_for(self, start: _Start, new: Sequence[Step]) -> int:
        """The thread that the request extends, which may be a new one."""
        if not (tip := start.tip):
            is_lone = self._is_lone_reply and not start.gap
            return self._threads.begin(self._request, is_lone=is_lone)
        is_replaced = partial(_replaces, new)
        if tip.is_open or (not start.repeated and self._threads.take_back(tip, is_replaced)):
            return tip.thread
        return self._threads.begin(self._request, tip.part)

    def _tip_keys(self, start: _Start, reach: int) -> set[int]:
        # Whoever went on from a reply that was not recorded would hide that it is missing.
        if self._is_lone_reply or any(step.kind == "unread" for step in self._request.ending):
            return set()
        # Another conversation may truly begin with what is only a late piece of this one.
        is_own = not start.is_trimmed or any(map(has_unique_id, self._steps[:reach]))
        return self._keys.to_leave(reach, with_history=is_own)

    def _names(self) -> list[str]:
        """The ids by which a later request may say that it follows this one."""
        request = self._request
        names = [name for name in (request.response_id, request.latest_of) if name]
        follows = request.follows or ""
        if follows and (follows == request.conversation or follows.startswith("conv_")):
            names.append(follows)  # A conversation's id names its latest turn.
        return names


class _Quote:
    """The steps of a request up to a tip, compared with the conversation that has that tip."""

    def __init__(self, steps: Sequence[Step], first: int, parts: Iterator[Part]) -> None:
        """The steps before `first` are known to be the same."""
        self._steps, self._first = steps, first
        self._stored: dict[object, Step] = {}
        quoted = steps[max(first - 1, 0) :]
        missing = {identity(step) for step in quoted if step.kind in MODEL_KINDS}
        for part in islice(parts, _MAX_PARTS_PER_STEP * len(quoted)):
            for step in reversed(part.steps):
                if step.kind == "result":
                    self._stored[step.id] = self._stored[step.id, step.text] = step
                else:
                    self._stored.setdefault(key := identity(step), step)
                    missing.discard(key)
            if not missing:
                break

    def first_new_call(self) -> int:
        """The index of the first call that is not stored as it is quoted, else the length."""
        latest = set(last_calls(self._steps, len(self._steps)))
        for index in range(self._first, len(self._steps)):
            if (call := self._steps[index]).kind == "call":
                made = self._original(call)
                # A reviewer may change a call before it runs. Changes to older ones only save room.
                if not made or (index in latest and not arguments_agree(made.text, call.text)):
                    return index
        return len(self._steps)

    def first_edit(self) -> int:
        """The index of the first message or result that tells the model something new."""
        # What comes before any stored reply may be a summary, or the rest of a turn that was cut.
        indexes = range(max(self._first - 1, 0), len(self._steps))
        compared = dropwhile(lambda n: not self._original(self._steps[n]), indexes)
        return next((n for n in compared if self._is_edited(self._steps[n])), len(self._steps))

    def with_failures(self, start: int, end: int) -> list[Step]:
        """Some of the steps, with the failures that only a tool's span told of."""
        pairs = ((step, self._original(step) or step) for step in self._steps[start:end])
        return [step._replace(failed=step.failed or made.failed) for step, made in pairs]

    def _original(self, step: Step) -> Step | None:
        return self._stored.get(identity(step)) if step.kind in MODEL_KINDS else None

    def _is_edited(self, step: Step) -> bool:
        if step.kind != "result":
            return step.kind == "user" and identity(step) not in self._stored
        # Words in place of a result only say that it was cleared.
        is_cleared = step.id in self._stored and not isinstance(parsed(step.text), dict | list)
        return not is_cleared and (step.id, step.text) not in self._stored


def _calls(transcript: LogTranscript) -> list[int]:
    calls = (step for step in transcript.steps if step.kind == "call")
    return [hash((call.tool, call.id, canonical_arguments(call.text))) for call in calls]


def _name_key(name: str) -> int:
    return hash(("name", name))


def _replaces(new: Sequence[Step], old: Part) -> bool:
    """Whether it is a second try that heard the same, and makes every call of the first."""

    def calls(steps: Sequence[Step]) -> set[tuple[str | None, str]]:
        return {(s.tool, canonical_arguments(s.text)) for s in steps if s.kind == "call"}

    def heard(steps: Sequence[Step]) -> list[str]:
        return [step.text for step in steps if step.kind in ("user", "result", "unread")]

    has_run = any(step.kind == "result" for step in old.ending)
    heard_same = heard(new)[: len(heard(old.steps))] == heard(old.steps)
    return not has_run and heard_same and calls(old.steps) <= calls(new)
