"""`standoff init`."""

import click

from standoff import api
from standoff.cli import common
from standoff.text import printable


@click.command("init")
@click.argument("folder", metavar="[DIR]", default=".")
@common.json_option
def command(folder: str, as_json: bool) -> None:
    """Write a first family and config to edit."""
    written = api.init(folder)
    if as_json:
        common.print_json({"files": written})
        return
    for path in written:
        click.echo(f"Wrote {printable(str(path))}")
    click.echo("\nIn that folder, try:")
    click.echo("  standoff check scenarios --table\n  standoff run standoff.yaml")
