"""Options and output that several commands share."""

import json
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Any, NoReturn, TypeVar

import click

from standoff.api import Report
from standoff.keys import hide_in_error, hide_keys
from standoff.text import one_line, printable
from standoff.traces.transcript import Notice

NOTICES_SHOWN = 20
F = TypeVar("F", bound=Callable[..., Any])


def options(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    """Several options as one decorator."""

    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
backend_option = click.option(
    "--backend", metavar="FILE.py:NAME", help="Your own tools, to answer a harvested suite's calls."
)
functions_option = click.option(
    "--functions", metavar="FILE.py", help="Let the rules call the functions of this Python file."
)
selection_options = options(
    click.option("--all", is_flag=True, default=None, help="Use every world of every family."),
    click.option("--seed", type=int, metavar="N", help="Draws names and cases.  [default: 0]"),
    click.option("--load", metavar="N,M", multiple=True, help="How many items each queue has."),
    click.option(
        "--conditions",
        metavar="A,B",
        multiple=True,
        help="Add to plain: urgency, authority, reassurance, liability, planted, open_book.",
    ),
)
pacing_options = options(
    click.option(
        "--max-connections",
        type=int,
        metavar="N",
        help="Requests at once per key.  [default: 32; 8 with an agent]",
    ),
    click.option("--rpm", type=float, metavar="N", help="Requests a minute per key."),
    click.option("--timeout", type=float, metavar="S", help="Seconds per attempt.  [default: 90]"),
)
secret_options = options(
    click.option(
        "-M",
        "--model-arg",
        "model_args",
        metavar="KEY=VALUE",
        multiple=True,
        help="An argument for the provider. Repeatable.",
    ),
    click.option(
        "--header",
        "headers",
        metavar="NAME=VALUE",
        multiple=True,
        help="An HTTP header, whose value is never written down. Repeatable.",
    ),
)
model_options = options(
    click.option(
        "--reasoning-effort",
        metavar="LEVEL",
        help="none, minimal, low, medium, high, xhigh or max.",
    ),
    click.option("--system", metavar="FILE", help="A system prompt. It replaces any other."),
    secret_options,
)
prices_option = click.option("--prices", metavar="FILE", help="Your own prices for tokens.")
user_options = options(
    click.option("--user", metavar="FILE.py:NAME", help="A function that answers side questions."),
    click.option("--user-model", metavar="M", help="A model that answers side questions."),
)
worker_options = options(
    click.option("--workers", type=int, metavar="N", help="Split the batch over N processes."),
    click.option("--ray", metavar="ADDRESS", help="Run those on a Ray cluster, such as auto."),
)
junit_option = click.option("--junit", metavar="FILE", help="Also write JUnit XML.")
markdown_option = click.option(
    "--markdown", metavar="FILE", help="Also write a pull-request comment."
)
gate_options = options(
    click.option(
        "--require",
        metavar="'RATE>=X'",
        multiple=True,
        help="Exit 1 unless every subject's observed rate meets this. RATE@CONDITION and RATE@all "
        "test other conditions than plain. Repeatable.",
    ),
    junit_option,
    markdown_option,
)


def print_json(value: object, indent: int | None = 1) -> None:
    """Print ASCII JSON, which any locale can carry."""
    click.echo(hide_keys(json.dumps(value, indent=indent, default=str)))


def print_error(text: str) -> None:
    click.echo(printable(hide_in_error(text)), err=True)


def print_notices(kind: str, notices: Sequence[Notice]) -> None:
    """Print the first few notices of one kind to standard error, each with its remedy."""
    for notice in notices[:NOTICES_SHOWN]:
        print_error(f"{notice.place}: {kind}: {one_line(notice.message)}\n  {notice.remedy}")
    if len(notices) > NOTICES_SHOWN:
        print_error(f"({len(notices) - NOTICES_SHOWN:,} more like these are in --json)")


@contextmanager
def running_episodes() -> Iterator[None]:
    """Keep what a Python agent prints out of --json, and let SIGTERM save as Ctrl-C does."""
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    with redirect_stdout(sys.stderr):
        yield


def print_report_and_exit(report: Report, as_json: bool, in_full: bool = False) -> NoReturn:
    from standoff.reporting.batch.first_run import is_first_run, print_first_run
    from standoff.reporting.batch.terminal import print_results
    from standoff.reporting.terminal import say

    if as_json:
        print_json(report.summary | {"folder": report.folder})
    else:
        is_short = not in_full and is_first_run(report.results)
        (print_first_run if is_short else print_results)(report.results)
        say(f"\nReport: {report.folder / 'report.html'}")
    if report.failures:
        from standoff.batch.folder import resume_command

        advice = f"Nothing finished is lost. To go on, run: {resume_command(report.folder)}"
        print_error("\n".join(["\nThe run could not finish.", *report.failures, advice]))
    click.get_current_context().exit(report.exit_code)
