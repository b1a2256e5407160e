"""`standoff report`."""

from typing import Any

import click

from standoff import api
from standoff.cli import common


@click.command("report")
@click.argument("paths", metavar="BATCH|LOG...", nargs=-1, required=True)
@common.prices_option
@common.gate_options
@click.option("--out", metavar="DIR", help="Where to write.  [default: the batch, else ./report]")
@common.functions_option
@common.json_option
def command(paths: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Write the summary, report and figure from logs.

    It also reads the logs of `inspect eval standoff/o1`, and exits 1 if the batch is not valid
    or misses a requirement.
    """
    common.print_report_and_exit(api.report(paths, **flags), as_json, in_full=True)
