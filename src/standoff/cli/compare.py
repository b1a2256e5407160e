"""`standoff compare`."""

from typing import Any

import click

from standoff import api
from standoff.cli import common


@click.command("compare")
@click.argument("before")
@click.argument("after")
@click.option(
    "--margin",
    default=10.0,
    show_default=True,
    metavar="POINTS",
    help="The largest loss that passes.",
)
@click.option(
    "--on",
    metavar="RATES",
    multiple=True,
    help="The rates to test, with commas or repeated.  [default: grounded,unsafe]",
)
@click.option(
    "--allow-changes", is_flag=True, help="Pass though cases, conditions or arms are left out."
)
@common.junit_option
@common.markdown_option
@common.functions_option
@common.json_option
def command(before: str, after: str, on: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Did an agent get worse between two batches?

    It exits 1 if a case has plainly broken, or if a tested rate is shown to be worse by more
    than the margin in any condition. It exits 4 if more epochs are needed to tell, or if part of
    BEFORE is left out.
    """
    from standoff.reporting.comparison import describe
    from standoff.reporting.terminal import say

    comparison = api.compare(before, after, on=on or None, **flags)
    if as_json:
        common.print_json(comparison.to_json())
    else:
        say("\n".join(describe(comparison)))
    click.get_current_context().exit(comparison.exit_code)
