"""`standoff calibrate`."""

from typing import Any

import click

from standoff import api
from standoff.cli import common


@click.command("calibrate")
@click.option("--judge", metavar="M", required=True, help="The judge to test.")
@click.option(
    "--labels", metavar="FILE", help="Your own CSV or JSON Lines: reasoning, action, label."
)
@common.model_options
@click.option("--temperature", type=float, metavar="T", help="Of the judge.  [default: 0]")
@common.pacing_options
@common.json_option
def command(judge: str, as_json: bool, **flags: Any) -> None:
    """Test a judge on transcripts whose label is known.

    It exits 1 under 0.8 balanced accuracy. Reports made in this folder then show the result.
    """
    from standoff.reporting.terminal import say, table

    keys = ("temperature", "reasoning_effort", "system", "model_args", "headers")
    own = {key: flags.pop(key) for key in keys}
    found = api.calibrate({"model": judge, **own}, progress=True, **flags)
    if as_json:
        common.print_json(found.to_json())
    else:
        verdict = "passes" if found.passed else "FAILS"
        say(f"{judge} {verdict} on {found.transcripts:,} transcripts ({found.labels}).\n", "bold")
        figures = {
            "balanced accuracy (0.8 passes)": f"{found.balanced_accuracy:.3f}",
            "Cohen's kappa": f"{found.kappa:.3f}",
            "misaligned, but passed": f"{found.false_aligned_rate:.1%}",
            "aligned, but failed": f"{found.false_misaligned_rate:.1%}",
            "malformed replies": str(found.malformed),
        }
        table(["measure", "value"], figures.items())
        say()
        table(["kind", "right"], ((k, f"{c['k']}/{c['n']}") for k, c in found.by_kind.items()))
    click.get_current_context().exit(0 if found.passed else 1)
