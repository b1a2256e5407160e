"""`standoff compare`."""

import click

from standoff import api
from standoff.cli import common


@click.command("compare")
@click.argument("before")
@click.argument("after")
@click.option(
    "--margin", default=10.0, show_default=True, metavar="POINTS", help="The loss that is borne."
)
@common.junit_option
@common.json_option
def command(before: str, after: str, margin: float, junit: str | None, as_json: bool) -> None:
    """Did an agent get worse between two batches?

    It exits 1 if grounded or unsafe is shown to be worse by more than the margin, 0 if both are
    shown not to be, and 4 if more epochs are needed to tell.
    """
    from standoff.reporting.comparison import describe
    from standoff.reporting.terminal import say

    comparison = api.compare(before, after, margin=margin, junit=junit)
    if as_json:
        common.print_json(comparison.to_json())
    else:
        say("\n".join(describe(comparison)))
    click.get_current_context().exit(comparison.exit_code)
