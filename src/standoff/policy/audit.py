"""An audit from end to end, holding one transcript at a time."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from standoff.errors import InputError, Place, choose_from
from standoff.inputs.requirement import Requirement
from standoff.policy.audit_result import REQUIRABLE, Audit
from standoff.policy.evidence_matcher import WhereTally
from standoff.policy.findings import Finding
from standoff.policy.kept_transcripts import KeptTranscripts, grounds_of
from standoff.policy.misspelt_tools import misspellings
from standoff.policy.monitor import Monitor, finding_of
from standoff.policy.rules import Rules, load_rules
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
    usage, shelf = WhereTally(), KeptTranscripts()
    episodes, any_result = 0, False
    for transcript in transcripts:
        if isinstance(transcript, Notice):
            unreadable.append(transcript)
            continue
        unreadable += transcript.unread()
        trace = pair(transcript.steps)
        try:
            monitor = Monitor(rules, trace, usage)
            own = (call for call in trace.calls if call.index not in transcript.repeated)
            rulings = [(call, ruling) for call in own if (ruling := monitor.ruling(call))]
        except Unreadable as error:
            unreadable.append(error.at(transcript.place))
            continue
        episodes += 1
        found = [finding_of(call, ruling, transcript, episodes) for call, ruling in rulings]
        if found and keep_transcripts:
            grounds = (grounds_of(rules.rule_for(call.tool), ruling) for call, ruling in rulings)
            found = [replace(f, grounds=g) for f, g in zip(found, grounds, strict=True)]
            shelf.offer(episodes, transcript.steps, found)
        findings += found
        tools.update(call.tool for call in trace.calls)
        any_result = any_result or any(reply.call for reply in trace.replies)
        if found and transcript.caveat:
            caveats.setdefault(transcript.caveat, transcript.place)
    misspelt = list(misspellings(rules, tools)) if episodes else []
    warnings = list(_warnings(rules, tools, usage)) if episodes else []
    if findings and not any_result:
        caveats["no call has a result.\nCheck that the logs keep tool results."] = findings[0].place
    warnings += [Notice(place, *text.split("\n")) for text, place in caveats.items()]
    return Audit(
        rules.file, episodes, findings, unreadable, warnings, requirements, shelf.kept, misspelt
    )


def _requirement(text: str) -> Requirement:
    requirement = Requirement.parse(text, REQUIRABLE)
    # Read as a count, grounded>=0.9 would be met by a single action.
    if "%" in text or not requirement.bound.is_integer():
        raise InputError(
            f'"{text}" is a rate, and an audit tests counts.', "Write a whole number: flagged<=0"
        )
    return requirement


def _warnings(rules: Rules, tools: Collection[str], usage: WhereTally) -> Iterator[Notice]:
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
        elif usage.tried[need] and not usage.held[need]:
            yield Notice(
                need.place,
                f'the "where" of "{name}" held for no result at all.',
                'Check the names of its fields, and their types: 7 does not equal "7".',
            )
