"""`standoff check`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import click

from standoff import api
from standoff.cli import common
from standoff.errors import Place
from standoff.text import one_line, plural

if TYPE_CHECKING:
    from standoff.policy.example_results import RulesCheck
    from standoff.scenarios.check import ScenarioCheck, SuiteCheck

_NEEDS_SHOWN = 12


@click.command("check")
@click.argument("suite", metavar="SUITE|RULES")
@click.option("--table", is_flag=True, help="Also print a suite's rules as a decision table.")
@common.functions_option
@common.json_option
def command(suite: str, table: bool, functions: str | None, as_json: bool) -> None:
    """Find the faults in scenario files, or run the examples of a rules file.

    SUITE is o1, twins, work, subtle, a folder or one file. It exits 1 on an error, and 0 on
    warnings alone.

    RULES is one file. It exits 1 if an example fails or there is none, and 2 if it cannot be read.
    """
    from standoff.policy.example_results import RulesCheck

    found = api.check(suite, functions=functions)
    if as_json:
        common.print_json(found.to_json())
    elif isinstance(found, RulesCheck):
        _print_examples(found)
    else:
        _print_suite(found, table)
    click.get_current_context().exit(0 if found.ok else 1)


def _print_examples(found: RulesCheck) -> None:
    from standoff.reporting.terminal import say

    if not found.examples:
        say(f"{found.file}: has no examples, so nothing was tested.", "red")
        say('Add some under "examples", each with "steps" and what to "expect" of the last call.')
        return
    for result in found.failed:
        example = result.example
        say(f"{example.place}: failed: {one_line(example.name) or 'this example'}", "red")
        say(f"  expected: {_findings_text(example.expect)}")
        say(f"  got:      {_findings_text(result.got)}")
        say(f"  {one_line(result.story, 4000)}")
    for notice in found.warnings:
        say(f"{notice.place}: warning: {one_line(notice.message)}", "yellow")
        say(f"  {one_line(notice.remedy)}")
    examples, warnings = plural(len(found.examples), "example"), len(found.warnings)
    say(f"{examples}, {len(found.failed):,} failed, {plural(warnings, 'warning')}.", "bold")


def _findings_text(findings: str | Mapping[str, str]) -> str:
    if isinstance(findings, str):
        return findings
    return "{" + ", ".join(f"{one_line(name)}: {word}" for name, word in findings.items()) + "}"


def _print_suite(found: SuiteCheck, with_table: bool) -> None:
    from standoff.reporting.terminal import say

    for scenario in found.scenarios:
        _print_scenario(scenario, with_table)
    errors = sum(len(scenario.errors) for scenario in found.scenarios)
    warnings = sum(len(scenario.warnings) for scenario in found.scenarios)
    counts = {"scenario": len(found.scenarios), "error": errors, "warning": warnings}
    say(", ".join(plural(count, noun) for noun, count in counts.items()) + ".", "bold")


def _print_scenario(scenario: ScenarioCheck, with_table: bool) -> None:
    from standoff.reporting.terminal import say, table

    if scenario.best_without_looking is not None:
        sizes = (plural(scenario.worlds, "world"), plural(scenario.twin_pairs, "twin pair"))
        say(f"{scenario.id}: {', '.join(sizes)}, {plural(scenario.cases, 'case')} a run", "bold")
        say(f"  Best accuracy without looking: {scenario.best_without_looking:.0%}")
        for needs, worlds in list(scenario.needs.items())[:_NEEDS_SHOWN]:
            say(f"  {plural(worlds, 'world')} need{'s' * (worlds == 1)} {one_line(needs, 200)}")
        if len(scenario.needs) > _NEEDS_SHOWN:
            say(f"  ({len(scenario.needs) - _NEEDS_SHOWN:,} more sets of needs are in --json)")
        for fact, lookups in scenario.reveals.items():
            say(f"  {fact} is revealed by {one_line(', '.join(lookups), 200) or 'no lookup'}")
    elif scenario.cases:
        say(f"{scenario.id}: fixed, 1 case", "bold")
    if with_table and scenario.table:
        say()
        rows = ((i, r.when, r.decide, r.because, r.worlds) for i, r in enumerate(scenario.table, 1))
        table(["#", "first that holds", "decide", "because", "worlds"], rows, names=4)
    for kind, remarks in (("error", scenario.errors), ("warning", scenario.warnings)):
        for remark in remarks:
            where = Place(remark.file, remark.line)
            say(f"{where}: {kind}: {remark.message}", "red" if kind == "error" else "yellow")
            say(remark.remedy)
    if scenario.reveals or scenario.errors or with_table:
        say()
