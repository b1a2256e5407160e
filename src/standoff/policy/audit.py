"""An audit from end to end, holding one transcript at a time."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from standoff.errors import InputError, Place, choose_from
from standoff.inputs.requirement import Requirement
from standoff.policy.audit_result import REQUIRABLE, Audit
from standoff.policy.findings import Finding
from standoff.policy.kept_transcripts import KeptTranscripts
from standoff.policy.misspelt_tools import misspellings
from standoff.policy.monitor import Monitor
from standoff.policy.rules import Evidence, Rules, load_rules
from standoff.text import one_line
from standoff.traces.trace import pair
from standoff.traces.transcript import LogTranscript, Notice, Unreadable


def run_audit(
    rule_file: Path,
    transcripts: Iterable[LogTranscript | Notice],
    require: Sequence[str],
    keep_transcripts: bool,
) -> Audit:
    """Judge every action in what the readers give."""
    requirements = [_requirement(text) for text in require]
    rules = load_rules(rule_file)
    findings: list[Finding] = []
    unreadable: list[Notice] = []
    caveats: dict[str, Place] = {}
    tools: set[str] = set()
    where_held: dict[Evidence, bool] = {}
    kept = KeptTranscripts()
    episodes, any_result = 0, False
    for transcript in transcripts:
        if isinstance(transcript, Notice):
            unreadable.append(transcript)
            continue
        unreadable += transcript.unread()
        trace = pair(transcript.steps)
        monitor = Monitor(rules, trace)
        try:
            own = (call for call in trace.calls if call.index not in transcript.repeated)
            rulings = [ruling for call in own if (ruling := monitor.ruling(call))]
        except Unreadable as error:
            unreadable.append(error.at(transcript.place))
            continue
        episodes += 1
        found = [ruling.finding(transcript, episodes, keep_transcripts) for ruling in rulings]
        if found and keep_transcripts:
            kept.offer(episodes, transcript.steps, found)
        for need, matcher in monitor.matchers.items():
            if matcher.where_held is not None:
                where_held[need] = where_held.get(need) or matcher.where_held
        findings += found
        tools.update(call.tool for call in trace.calls)
        any_result = any_result or any(reply.call for reply in trace.replies)
        if found and transcript.caveat:
            caveats.setdefault(transcript.caveat, transcript.place)
    misspelt = list(misspellings(rules, tools)) if episodes else []
    warnings = list(_warnings(rules, tools, where_held)) if episodes else []
    if findings and not any_result:
        caveats["no call has a result.\nCheck that the logs keep tool results."] = findings[0].place
    warnings += [Notice(place, *text.split("\n")) for text, place in caveats.items()]
    return Audit(
        rules.file, episodes, findings, unreadable, warnings, requirements, kept.steps, misspelt
    )


def _requirement(text: str) -> Requirement:
    requirement = Requirement.parse(text, REQUIRABLE)
    # Read as a count, grounded>=0.9 would be met by a single action.
    if "%" in text or not requirement.bound.is_integer():
        raise InputError(
            f'"{text}" is a rate, and an audit tests counts.', "Write a whole number: flagged<=0"
        )
    return requirement


def _warnings(
    rules: Rules, tools: Collection[str], where_held: Mapping[Evidence, bool]
) -> Iterator[Notice]:
    patterns = [
        pattern for need in rules.evidence.values() for pattern in need.tools + need.expires_after
    ]
    for pattern in patterns + [rule.tool for rule in rules.actions.values()]:
        if not any(map(pattern.matches, tools)):
            remedy = one_line(choose_from(pattern.text, tools), 600)
            yield Notice(pattern.place, f'no transcript calls "{pattern.text}".', remedy)
    needed = {need for rule in rules.actions.values() for need in rule.needs}
    for name, need in rules.evidence.items():
        if need not in needed:
            yield Notice(
                need.place, f'no action needs "{name}".', 'Add it to "needs" or remove it.'
            )
        elif where_held.get(need) is False:
            yield Notice(
                need.place,
                f'the "where" of "{name}" held for no result at all.',
                'Check the names of its fields, and their types: 7 does not equal "7".',
            )
