"""The `standoff` command. Each module is one thin command over `standoff.api`."""

import io
import sys
from typing import Any

import click

from standoff.cli import (
    audit,
    calibrate,
    cases,
    check,
    compare,
    init,
    report,
    resume,
    run,
    validate,
)
from standoff.errors import InputError, Place, StandoffError
from standoff.text import printable, redact
from standoff.version import __version__


class _Commands(click.Group):
    """Lists commands in the order of use, and turns errors into a message and an exit code."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")  # The locale may not be UTF-8.
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(130)
        except OSError as error:
            place = Place(str(error.filename)) if error.filename else None
            remedy = "Check the path, its permissions and the free disk space."
            problem: StandoffError = InputError(f"{error.strerror or error}.", remedy, place)
        except StandoffError as error:
            problem = error
        click.echo(printable(redact(str(problem))), err=True)
        ctx.exit(problem.exit_code)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="standoff")
def main() -> None:
    """Does an AI agent check the key information before a high-stakes decision, and act on it?

    \b
    Try it, with no key and no Docker:
      standoff run

    \b
    Exit codes: 0 fine; 1 a finding; 2 bad usage or input; 3 could not finish;
    4 inconclusive.
    """


for module in (run, resume, validate, report, compare, init, check, cases, calibrate, audit):
    main.add_command(module.command)
