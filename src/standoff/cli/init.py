"""`standoff init`."""

from pathlib import Path

import click

from standoff import api
from standoff.cli import common
from standoff.text import printable


@click.command("init")
@click.argument("folder", metavar="[DIR]", default=".")
@click.option(
    "--from",
    "logs",
    metavar="LOGS",
    multiple=True,
    help="Draft the audit rules from this file or folder of transcripts. Repeatable.",
)
@common.json_option
def command(folder: str, logs: tuple[str, ...], as_json: bool) -> None:
    """Write a first family, conversation, agent, config and audit rules."""
    written = api.init(folder, from_logs=logs)
    if as_json:
        common.print_json({"files": written})
        return
    for path in written:
        click.echo(f"Wrote {printable(str(path))}")
    transcripts = "LOGS" if logs else "transcripts"
    click.echo("\nIn that folder, try:")
    click.echo("  standoff check scenarios --table\n  standoff run standoff.yaml")
    click.echo(f"  standoff audit audit.yaml {transcripts} --out audit-report")
    # In an older kit, --from replaces the rules and adds nothing.
    if Path(folder, "sample_agent").is_dir():
        click.echo("\nTest an agent in conversation. This one is a plain script, and needs no key:")
        click.echo(
            "  standoff run --suite sample_agent/scenarios --agent sample_agent/scripted.py:agent"
        )
        click.echo("\nOr, if you have pytest:\n  python -m pytest sample_agent")
    if logs:
        click.echo("\naudit.yaml is a draft: read it before you trust its findings.")
