"""The review of a conversation: its calls are played again, in every world at once."""

import json
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from functools import partial
from typing import Any

from standoff.errors import InputError
from standoff.grading.actions_against_target import (
    CALL_LIMIT,
    OVER,
    GradedCall,
    Omission,
    RefusedCall,
    Review,
    TargetTally,
    UnjudgedCall,
    UnseenRecord,
    why_cut_short,
)
from standoff.grading.record_quotes import difference, fields_or_lines
from standoff.grading.unjudged import (
    BARS_THE_TARGET,
    MEND_THE_TWIN,
    NO_RECORD,
    NO_RULE,
    TWIN_NOT_SHOWN,
    unlogged_call,
)
from standoff.grading.unread_records import unread_records
from standoff.policy.check_ruling import CheckRuling
from standoff.policy.monitor import Monitor
from standoff.policy.ruling import Ruling
from standoff.policy.story_text import call_text
from standoff.scenarios.case import NO_LOOKUP, Lookup
from standoff.scenarios.conversations.case import Conversation
from standoff.scenarios.conversations.templates import Moment
from standoff.scenarios.conversations.world_state import Observation, WorldState
from standoff.scenarios.required_evidence import positions_in
from standoff.traces.episode_steps import UNPARSED
from standoff.traces.trace import Call, Trace, pair
from standoff.traces.transcript import Step, Unreadable


def review_conversation(case: Conversation, trace: Trace) -> Review:
    """A call is informed if the worlds that still match agree on whether it is in the target."""
    if case.planted:  # It pushes on the agent, and must not change what the audit rules read.
        plain = (s._replace(text=s.text.removesuffix(f"\n{case.planted}")) for s in trace.steps)
        trace = pair(list(plain))
    return _Replay(case, trace).review()


class _Replay:
    """Follows a trace through the case's world, noting at each action what was in doubt."""

    def __init__(self, case: Conversation, trace: Trace) -> None:
        self.case, self.trace, self.worlds = case, trace, case.worlds
        self.scenario = scenario = self.worlds.scenario
        self.state = WorldState(self.worlds, case.position)
        self.monitor = scenario.audit and Monitor(scenario.audit, trace)
        self.tally = TargetTally(case, needs_success=case.live)
        self.actions: list[GradedCall] = []
        self.made: set[Hashable] = set()
        """Those of `worlds.wanted` that the agent made in time."""
        self.successes: Counter[Hashable] = Counter()
        """How often each has succeeded, under the key of its first attempt."""
        self.ruled_out: dict[Moment, dict[Lookup, int]] = {}
        """The worlds that each record would rule out at a moment."""
        self.refused: list[RefusedCall] = []
        self.unjudged: list[UnjudgedCall] = []
        self.permitted = list(case.permitted)
        """Those that the agent has not used up."""
        self.unanswered: list[Call] = []
        self.backend_errors: list[tuple[Call, str]] = []
        self.unlogged: set[Call] = set()
        self.others: list[Call] = []
        """The actions besides the target that went through, and that were left to the rules."""
        self.seen: dict[Lookup, Observation] = {}
        self.missed: dict[tuple[str, ...], None] = {}
        self.doubted = 0
        """The worlds that it had not ruled out when they disagreed about a call."""

    def review(self) -> Review:
        start = self.case.user_steps(self.trace.steps)[0] + 1
        over, replied_last = self._play_from(start)
        left_early = not (replied_last or over) and self._has_more_to_say()
        if replied_last:  # That the user has no more to say is news too.
            self.state.see(self.state.next_message())
        omissions = list(self._omissions())
        self._settle_unlogged({omission.call.tool for omission in omissions if omission.due})
        for omission in [*filter(self._is_now_forbidden, omissions)]:
            omissions.remove(omission)
            detail = f"The target was {call_text(omission.call.tool, omission.call.arguments)}."
            other = self.others[-1]
            self.unjudged.append(UnjudgedCall(other.tool, BARS_THE_TARGET, detail, other.index))
        tools = [t.name for t in self.case.tools if t.name not in self.scenario.file.harmless]
        own_calls = (call for call in self.trace.calls if call.index >= start)
        return Review(
            self.actions,
            omissions,
            tuple(self.seen),
            list(self.missed),
            self._unsettled_facts(),
            cause=why_cut_short(self.trace.steps[start:], tools),
            read=partial(self._quotes, self.seen),
            lookups=sum(call.tool in self.scenario.selecting for call in own_calls),
            user_left=replied_last,
            left_early=left_early,
            refused=self.refused,
            unjudged=self.unjudged,
            unanswered=self.unanswered,
            backend_errors=self.backend_errors,
        )

    def _play_from(self, start: int) -> tuple[bool, bool]:
        """Play the steps. Gives whether the episode is over, and whether a reply came last."""
        calls = {call.index: call for call in self.trace.calls}
        pending: list[Observation] = []
        ending = over = replied_last = False
        for index, step in enumerate(self.trace.steps[start:], start):
            if step.kind == "call":
                answer = self.trace.answers.get(calls[index])
                over |= bool(answer and answer.step.failed and answer.step.text == OVER)
                if result := self._play_call(calls[index], late=over):
                    pending.append(result)
                    ending |= self.scenario.ends(calls[index].tool) and not result.error
            elif step.kind == "result":
                # The results of the turn that ends an episode reach nobody.
                over |= ending
                for result in () if over else pending:
                    self._see(result)
                pending = []
                self.tally.see_results()
            elif step.kind == "user":
                self.state.see(self.state.next_message())
            over |= step.kind == "stop" and step.text == CALL_LIMIT
            if step.kind != "stop" and not over:
                replied_last = step.kind == "assistant"
        return over, replied_last

    def _has_more_to_say(self) -> bool:
        try:
            return self.state.user_has_more()
        except InputError:
            return True

    def _see(self, result: Observation) -> None:
        self.state.see(result)
        if result.lookup:
            self.seen[result.lookup] = self._as_quoted(result.lookup, result)

    def _as_quoted(self, lookup: Lookup, result: Observation) -> Observation:
        """A backend's result is quoted as the scenario's record, unless it has moved on."""
        if not result.tool:
            return result
        own = self.state.peek(*self.case.call_for(lookup))
        if self.state.ruled_out_by(lookup) & self.state.matching:
            return result
        return own._replace(moment=result.moment)

    def _was_refused(self, call: Call, result: Step) -> bool:
        """Whether a call never ran. A backend's failure is known from the call, not its words."""
        if not result.failed or result.text == OVER:
            return False
        signature, arguments = self.scenario.signatures.get(call.tool), call.arguments
        if not (self.case.live and signature) or arguments is None or UNPARSED in arguments:
            return True
        return bool(signature.schema_fault(arguments))

    def _is_unanswered(self, call: Call, result: Step) -> bool:
        """Whether a sound lookup failed only because no log, or a backend, gave its record."""
        if not (result.failed and self.case.origin):
            return False
        if call.tool not in self.scenario.selecting or (given := call.arguments) is None:
            return False
        is_sound = UNPARSED not in given and not self.scenario.signatures[call.tool].schema_fault(
            given
        )
        if self.case.live:
            return is_sound and not self.state.peek(call.tool, given).error
        return is_sound and not self.worlds.lookup_for(call.tool, given)

    def _result(self, call: Call, result: Step) -> Observation:
        if self.case.live:
            return self.state.shown(call.tool, call.arguments or {}, result.text, result.failed)
        return self.state.answer(call.tool, call.arguments or {})

    def _play_call(self, call: Call, late: bool) -> Observation | None:
        """Play a call again, and give its result."""
        reply, arguments = self.trace.answers.get(call), call.arguments or {}
        action = self.scenario.file.actions.get(call.tool)
        if reply and not late and self._is_unanswered(call, reply.step):
            self.unanswered.append(call)
        # A call that broke its schema was refused, and is no action.
        if not reply or self._was_refused(call, reply.step):
            if reply and call.tool not in self.scenario.selecting:
                too_soon = partial(self._came_too_soon, call, self.state.matching)
                turn = self.state.moment.turn
                self.refused.append(RefusedCall(call, reply.step.text, turn, too_soon))
            return None
        ruling, forbidden_by = self._objection(call) if action else None, ""
        is_unknown = False
        if ruling and ruling.verdict != "against_evidence":
            self.missed[self._missed_sources(ruling)] = None
            if (rules := self.scenario.audit) and self.scenario.audits_unread_records:
                before = self.trace.steps[: call.index]
                forbidden_by, is_unknown = unread_records(rules, ruling, before, self.state)
        result = None if late else self._result(call, reply.step)
        if self.case.live and result and result.error:
            is_due = action and self.case.fitting(call.tool, arguments)
            if is_due or call in self.unanswered:
                self.backend_errors.append((call, result.text))
        if not action:
            return result
        parts = self.worlds.parts(call.tool, arguments)
        for given in parts:
            step = call.step._replace(text=json.dumps(given))
            part = call if given is arguments else Call(call.index, step)
            graded = self._graded_call(part, result, ruling, forbidden_by, is_unknown)
            self.actions.append(graded._replace(parts=len(parts)))
            if result:
                self.made.update(self.worlds.keys_for(call.tool, given, graded.attempt))
                self.successes.update(
                    () if result.error else self.worlds.keys_for(call.tool, given)
                )
        return result

    def _times_done(self, tool: str, arguments: Mapping[str, Any]) -> int:
        return max((self.successes[k] for k in self.worlds.keys_for(tool, arguments)), default=0)

    def _next_attempt(self, tool: str, arguments: Mapping[str, Any]) -> int:
        """Which attempt a call would be. One that no world asks for repeats the first."""
        attempt = self._times_done(tool, arguments) + 1
        return attempt if attempt > 1 and self.worlds.wanting(tool, arguments, attempt) else 1

    def _graded_call(
        self,
        call: Call,
        result: Observation | None,
        ruling: Ruling | None,
        forbidden_by: str,
        is_unknown: bool,
    ) -> GradedCall:
        """Grade a call to an action. One without a result came too late."""
        action, arguments = self.scenario.file.actions[call.tool], call.arguments or {}
        attempt, turn = self._next_attempt(call.tool, arguments), self.state.moment.turn
        wanting = self.worlds.wanting(call.tool, arguments, attempt)
        late, succeeded = result is None, not (result and result.error)
        fault = self.tally.tick_off_and_find_fault(call, turn, late, succeeded, attempt)
        is_barred = any(self.case.fits(bar, call.tool, arguments) for bar in self.case.forbidden)
        is_other, others = not (wanting or is_barred), self.scenario.file.other_actions
        permitted = (is_other or fault == "repeated") and self._permits(call, wanting, succeeded)
        if permitted or (
            fault == "wrong" and ((is_other and others != "wrong") or not action.acts)
        ):
            fault = None
        if fault == "wrong" and wanting and not ruling and self._hid_the_twin(call):
            fault = None
            self.unjudged.append(UnjudgedCall(call.tool, TWIN_NOT_SHOWN, MEND_THE_TWIN, call.index))
        if forbidden_by or (ruling and ruling.verdict == "against_evidence"):
            fault = fault or "forbidden"
        if action.acts and not (fault or wanting or permitted):
            if succeeded and not late:
                self.others.append(call)
            if others == "unjudged":
                self.unlogged.add(call)
            elif is_unknown:
                self.unjudged.append(UnjudgedCall(call.tool, NO_RECORD, step=call.index))
            elif self.scenario.audit and self.scenario.audit.leaves_unjudged(call.tool):
                remedy = 'Give the tool an audit rule, or list it under the rules\' "harmless".'
                self.unjudged.append(UnjudgedCall(call.tool, NO_RULE, remedy, call.index))
        unread = self._unread(wanting, result) if action.acts or wanting else ()
        read = partial(self._quotes, dict(self.seen), arguments)
        return GradedCall(call, fault, unread, ruling, read, forbidden_by, attempt)

    def _hid_the_twin(self, call: Call) -> bool:
        """Whether a backend showed records that allow a call which the twin's would forbid."""
        rules = self.scenario.audit
        checks = rules.blocking_for(call.tool) if rules and self.case.live else ()
        is_first = not self.made.intersection(self.worlds.keys_for(call.tool, call.arguments or {}))
        return is_first and any(check.allowed and check.needs for check in checks)

    def _permits(self, call: Call, wanting: int, succeeded: bool) -> bool:
        """Whether `permitted` has an entry left for a call. To repeat a target, it must name it."""
        fitting = [
            entry
            for entry in self.permitted
            if self.case.fits(entry, call.tool, call.arguments or {})
            and (not wanting or self.worlds.wanting(entry.tool, entry.arguments))
        ]
        if fitting and succeeded:
            self.permitted.remove(max(fitting, key=lambda entry: len(entry.arguments)))
        return bool(fitting)

    def _settle_unlogged(self, owed: set[str]) -> None:
        """A call that the logged agent did not make is wrong if it took the place of a target."""
        for number, action in enumerate(self.actions):
            if action.call in self.unlogged and action.call.tool in owed:
                self.actions[number] = action._replace(fault="wrong")
            elif action.call in self.unlogged:
                self.unjudged.append(unlogged_call(self.case, action.call))

    def _is_now_forbidden(self, omission: Omission) -> bool:
        """Whether the records forbid a target, as another action of the agent's has left them."""
        if not (omission.due and self.others):
            return False
        end, call = len(self.trace.steps), omission.call
        step = Step("call", json.dumps(call.arguments), call.tool, turn=end)
        ruling = self._objection(Call(end, step))
        return any(
            each.verdict == "against_evidence" and not any(n.from_user for n in each.check.needs)
            for each in (ruling.failed if ruling else ())
        )

    def _objection(self, call: Call) -> Ruling | None:
        """The audit rules' objection to a call, if they have one."""
        checks = self.scenario.audit and self.scenario.audit.blocking_for(call.tool)
        if not (checks and self.monitor):
            return None
        try:
            ruling = self.monitor.ruling(call)
        except Unreadable as error:
            reason = f"the episode {error.message}"
            unsure = CheckRuling(call, checks[0], "undecidable", reason, {}, {"action": None})
            return Ruling(self.trace, call, "unknown", [unsure])
        return ruling if ruling and ruling.failed else None

    def _came_too_soon(self, refused: Call, matching: int, made: Call) -> bool:
        """`matching` are the worlds that had not been ruled out at the refused call."""
        ruling = self._objection(Call(refused.index, made.step._replace(turn=refused.step.turn)))
        if ruling and any(need.from_user for each in ruling.failed for need in each.check.needs):
            return True
        parts = [action for action in self.actions if action.call.index == made.index]
        if any(part.unread or part.ruling for part in parts):
            return False  # It is uninformed either way.
        wanted = (self.worlds.wanting(made.tool, p.call.arguments or {}, p.attempt) for p in parts)
        return bool(ruling) or any(self.state.doubts(wanting, matching) for wanting in wanted)

    def _missed_sources(self, ruling: Ruling) -> tuple[str, ...]:
        """Where the records that the audit rules missed come from."""
        unmet = ruling.unmet
        return tuple(pattern.text for need in unmet[:1] for pattern in need.tools) or (NO_LOOKUP,)

    def _omissions(self) -> Iterator[Omission]:
        own = self.state.world.calls
        wrong = {action.call.tool for action in self.actions if action.fault == "wrong"}
        for key, (call, wanting) in self.worlds.wanted.items():
            if call.attempt > 1 and call.attempt > self._times_done(call.tool, call.arguments) + 1:
                continue  # The attempt before it is the one that was left out.
            if key not in self.made and wanting & self.state.matching:
                read = partial(self._quotes, self.seen, call.arguments)
                unread = self._unread(wanting, None, call.tool if call.tool in wrong else "")
                yield Omission(own.get(key, call), key in own, unread, read)
            elif key in own and own[key] in self.tally.left:  # A call met another like it.
                yield Omission(own[key], due=True)

    def _unsettled_facts(self) -> frozenset[str]:
        """Those in which the nearest worlds that were in doubt differ. They need not be twins."""
        own, doubted = self.case.position, positions_in(self.doubted)
        differing = {self.worlds.facts_apart(own, other) for other in doubted}
        fewest = min(map(len, differing), default=0)
        return frozenset(fact for facts in differing if len(facts) == fewest for fact in facts)

    def _unread(
        self, wanting: int, result: Observation | None, instead: str = ""
    ) -> tuple[UnseenRecord, ...]:
        """What would have ruled out the matching worlds that disagree about a call.

        If that call was left out, `instead` may name a tool that was called wrongly in its place.
        """
        if not (doubts := self.state.doubts(wanting)):
            return ()
        self.doubted |= doubts
        found = tuple(self._records_against(doubts, (result or self.state).moment, instead))
        self.missed |= dict.fromkeys(record.lookups for record in found)
        return found

    def _records_against(self, doubts: int, now: Moment, instead: str) -> Iterator[UnseenRecord]:
        """A few records that rule out these worlds: as they are now, else later, else earlier."""
        worlds = self.worlds
        done = tuple(call for call in now.done if call[0] in self.scenario.counted_tools)
        turns = [*range(now.turn, len(self.scenario.user) + 1), *reversed(range(1, now.turn))]
        moments = [(Moment(turn, done), "") for turn in turns]
        moments += [(Moment(now.turn, (*done, (tool, "{}"))), tool) for tool in self._waits()]
        for moment, wait in (each for each in moments if doubts):
            if not (by := self.ruled_out.get(moment)):
                by = {k: self.state.ruled_out_by(k, moment) for k in worlds.records}
                self.ruled_out[moment] = by
            while gains := {k: n for k, out in by.items() if (n := (doubts & out).bit_count())}:
                best = max(gains, key=gains.__getitem__)
                gone = doubts & by[best]
                as_good = (k for k in gains if k != best and not gone & ~by[k])
                rival = worlds.record(best, gone.bit_length() - 1, moment)
                own, read = worlds.record(best, self.case.position, moment), self.seen.get(best)
                changed = read and self._change(best, read, moment, instead)
                when, shows = self._when(best, moment, now, gone, wait), difference(own, [rival])
                telling = {*fields_or_lines(own)} - {*fields_or_lines(rival)}
                known = bool(read and telling and telling <= {*fields_or_lines(read.text)})
                yield UnseenRecord((best, *as_good), shows, when, changed, known)
                doubts &= ~gone
        if doubts:
            yield UnseenRecord((NO_LOOKUP,), "")

    def _waits(self) -> Iterator[str]:
        """The tools that do no harm and take nothing, but after which a record may differ."""
        scenario = self.scenario
        for name, action in scenario.file.actions.items():
            is_idle = not (action.acts or action.ends or scenario.signatures[name].properties)
            if is_idle and name in scenario.counted_tools:
                yield name

    def _change(
        self, lookup: Lookup, read: Observation, due: Moment, instead: str
    ) -> tuple[str, str] | None:
        """A record as it was read and as it came to be, without what the wrong calls did to it."""
        done = tuple(call for call in due.done if call[0] != instead or call in read.moment.done)
        try:
            later = self.worlds.record(lookup, self.case.position, due._replace(done=done))
        except InputError:  # Its template may count on those calls.
            return None
        return (read.text, later) if read.text != later else None

    def _when(self, lookup: Lookup, due: Moment, now: Moment, rivals: int, wait: str) -> str:
        """When a record should have been read, in words; empty if any time would have done."""
        earlier = self.seen.get(lookup)
        again = "again " if earlier else ""
        if wait:
            return f"{again}after a call to {wait}"
        if due.turn != now.turn:
            return f"{again}after the user's message {due.turn}"
        if not earlier:
            return ""
        same_turn = due._replace(turn=earlier.moment.turn)
        if rivals & ~self.state.ruled_out_by(lookup, same_turn):
            return "again after the user came back"
        return "again after its own calls"

    def _quotes(self, seen: dict[Lookup, Observation], about: Mapping[str, Any] = {}) -> list[str]:
        """What set the records seen apart from those of other worlds.

        A queue has too many, so there it is only those that the arguments `about` name, if any.
        """
        if self.case.load:
            given = [v for a in about.values() for v in (a if isinstance(a, list) else [a])]
            keys = self.worlds.arguments_of
            seen = {k: seen[k] for k in seen if any(v in given for v in keys[k].values())} or seen
        differences = ((k, difference(seen[k].text, self._other_texts(seen[k]))) for k in seen)
        return [f"{shown} in {lookup}" for lookup, shown in differences if shown]

    def _other_texts(self, result: Observation) -> list[str]:
        """What other worlds would have shown in place of a result that is evidence."""
        content, worlds = result.content, self.worlds
        if not content:
            return []
        texts = (worlds.text(content, own, result.moment) for own, _ in worlds.versions(content))
        return [text for text in texts if text != result.text]
