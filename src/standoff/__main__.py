"""The `standoff` command, and `python -m standoff`."""

import sys


def main() -> None:
    """A hook runs at every call that an agent makes, and cannot wait for click to be imported."""
    if sys.argv[1:2] == ["hook"]:
        from standoff.hook.entry import run_if_plain

        run_if_plain(sys.argv[2:])
    from standoff import garbage

    garbage.collect_seldom()
    from standoff import cli

    cli.main()


if __name__ == "__main__":
    main()
