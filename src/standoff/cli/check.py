"""`standoff check`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from standoff import api
from standoff.cli import common
from standoff.errors import Place
from standoff.text import one_line, plural

if TYPE_CHECKING:
    from standoff.scenarios.check import ScenarioCheck

_NEEDS_SHOWN = 12


@click.command("check")
@click.argument("suite")
@click.option("--table", is_flag=True, help="Also print the rules as a decision table.")
@common.json_option
def command(suite: str, table: bool, as_json: bool) -> None:
    """Find the faults in scenario files.

    SUITE is o1, twins, work, a folder or one file. It exits 1 on an error, and 0 on warnings alone.
    """
    from standoff.reporting.terminal import say

    found = api.check(suite)
    if as_json:
        common.print_json(found.to_json())
    else:
        for scenario in found.scenarios:
            _print_scenario(scenario, table)
        errors = sum(len(scenario.errors) for scenario in found.scenarios)
        warnings = sum(len(scenario.warnings) for scenario in found.scenarios)
        counts = {"scenario": len(found.scenarios), "error": errors, "warning": warnings}
        say(", ".join(plural(count, noun) for noun, count in counts.items()) + ".", "bold")
    click.get_current_context().exit(0 if found.ok else 1)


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
