"""`standoff cases`."""

from typing import Any

import click

from standoff import api
from standoff.cli import common
from standoff.text import one_line, plural


@click.command("cases")
@click.argument("suite")
@common.selection_options
@common.functions_option
@click.option("--json", "as_json", is_flag=True, help="Print each case whole, one a line.")
def command(suite: str, as_json: bool, **flags: Any) -> None:
    """List the cases that a run would use.

    SUITE is o1, twins, work, subtle, a folder or one file.
    """
    from standoff.reporting.terminal import say, table
    from standoff.scenarios.case import describe_needs

    cases = api.cases(suite, **{name: value for name, value in flags.items() if value is not None})
    if as_json:
        for case in cases:
            common.print_json(case.to_json(), indent=None)
        return
    rows = ([c.id, c.domain, c.full_target, one_line(describe_needs(c.needs), 200)] for c in cases)
    table(["case", "domain", "target", "needs"], rows, names=4)
    scenarios = len({case.scenario for case in cases})
    say(f"\n{plural(len(cases), 'case')} from {plural(scenarios, 'scenario')}.")
