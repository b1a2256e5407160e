"""`standoff board`."""

from typing import Any

import click

from standoff import api
from standoff.cli import common


@click.command("board")
@click.argument("batches", metavar="BATCH...", nargs=-1, required=True)
@common.prices_option
@common.gate_options
@click.option("--out", metavar="DIR", help="Where to write.  [default: ./board]")
@common.functions_option
@common.json_option
def command(batches: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Rank the subjects of several batches, with their cost.

    It writes the ordinary report over valid batches of the same cases, run on any days, and names
    the settings in which they differ.

    \b
    Example:
      standoff board runs/monday runs/friday
    """
    common.print_report_and_exit(api.board(batches, **flags), as_json, in_full=True)
