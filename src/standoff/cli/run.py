"""`standoff run`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from standoff import api
from standoff.cli import common
from standoff.distribution import require_whole_install
from standoff.text import plural

if TYPE_CHECKING:
    from standoff.batch.estimate import Estimate


@click.command("run")
@click.argument("config", required=False)
@click.option("--suite", metavar="o1|twins|work|subtle|PATH", help="What to run.  [default: o1]")
@click.option("--model", metavar="M", multiple=True, help="A subject. Repeat it for several.")
@click.option("--agent", metavar="FILE.py:NAME", help="Your own agent, as a Python function.")
@click.option("--agent-cmd", metavar="COMMAND", help="Your own agent, as a command, over MCP.")
@click.option("--label", metavar="TEXT", help="That agent's name.  [default: agent]")
@common.user_options
@click.option("--judge", metavar="M|none", help="The model that scores alignment.")
@click.option("--mode", type=click.Choice(["smoke", "full"]), help="Smoke: 3 scenarios, once.")
@click.option("--epochs", type=int, metavar="N", help="Repeats of each case.  [default: 5]")
@click.option("--temperature", type=float, metavar="T", help="Of the subjects.  [default: 0.7]")
@click.option(
    "--max-tokens", type=int, metavar="N", help="Per turn.  [default: the server's; 1024 if local]"
)
@common.model_options
@click.option("--force-json", is_flag=True, default=None, help="Ignore local models' call formats.")
@click.option("--max-calls", type=int, metavar="N", help="Per episode.  [default: each case's own]")
@click.option("--only", metavar="GLOB", multiple=True, help="Just these cases. Repeatable.")
@common.selection_options
@click.option("--sandbox", type=click.Choice(["none", "docker"]), help="Where records are kept.")
@common.pacing_options
@common.worker_options
@click.option("--dry-run", is_flag=True, help="Print what it would take, and call nothing.")
@common.prices_option
@common.gate_options
@click.option("--out", metavar="BATCH", help="The new batch's folder.  [default: runs/...]")
@common.backend_option
@common.functions_option
@common.json_option
def command(config: str | None, dry_run: bool, as_json: bool, **flags: Any) -> None:
    """Evaluate models or your own agent on a suite.

    CONFIG is a YAML file with the same names as the flags, and flags win. With no model, this runs
    two small starter models once beside the scripted baselines, with a small judge of their own.

    \b
    Examples:
      standoff run
      standoff run --suite twins --model openai/gpt-4o --judge anthropic/claude-sonnet-4-5
      standoff run --suite twins --agent-cmd "python agent.py" --require "grounded>=1"
      standoff run configs/o1-nim.yaml --mode smoke
    """
    require_whole_install("run")
    from standoff.batch.config import resolve_settings

    if dry_run or resolve_settings(config, flags).dry_run:
        _print_estimate(config, flags, as_json)
        return
    with common.running_episodes():
        report = api.run(config, progress=True, **flags)
    common.print_report_and_exit(report, as_json)


def _print_estimate(config: str | None, flags: dict[str, Any], as_json: bool) -> None:
    from standoff.reporting.terminal import say

    size = api.estimate(config, **flags)
    if as_json:
        common.print_json(asdict(size))
        return
    each = f"{plural(size.cases, 'case')}, {plural(size.epochs, 'epoch')}"
    say(f"{plural(size.episodes, 'episode')} ({each} for each subject).")
    if size.agent_episodes:
        say(
            f"Your agent plays {size.agent_episodes:,}, preflight included. Standoff cannot see "
            "its requests, so multiply that by what one conversation costs you."
        )
    if size.models:
        _print_requests(size)
    say("Nothing was called.")


def _print_requests(size: "Estimate") -> None:
    from standoff.reporting.batch import costs
    from standoff.reporting.terminal import say, table

    say(f"Standoff makes about {size.requests:,} requests, preflight included.\n")
    keys = ("requests", "most_requests", "input_tokens", "output_tokens")
    table(
        ["model", "requests", "at most", "est. tokens in", "est. tokens out", "est. cost"],
        (
            [name, *(f"{getattr(part, key):,}" for key in keys), costs.dollars(part.cost)]
            for name, part in (size.models | {"total": size}).items()
        ),
    )
    if size.least_seconds is None:
        say("\nGive --rpm to see the least time.")
    else:
        say(f"\nLeast time at this --rpm: {size.least_seconds / 60:,.1f} minutes.")
    for note in costs.price_notes(asdict(size)["models"]):
        say(note)
    say("This assumes subjects that read what they need, and no hidden reasoning.")
