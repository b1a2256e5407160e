import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.tools import FIXED, WIRE, edited, shell


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], ["inspect_ai", "pydantic", "jinja2", "rich", "asyncio"]),
        (["run", "--help"], ["inspect_ai", "pydantic"]),
        (["check", str(WIRE)], ["inspect_ai", "numpy"]),
        (["cases", "o1"], ["inspect_ai", "numpy"]),
        (["run", "--dry-run"], ["inspect_ai"]),
    ],
)
def test_quick_commands_import_nothing_slow(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "standoff", *arguments]
    done = subprocess.run(command, capture_output=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert "click" in imported
    assert imported.isdisjoint(unwanted)


def test_nothing_assumes_a_utf8_locale():
    path = edited(FIXED, ("emergency_management", "m\u00e9t\u00e9o \u6d2a\u6c34"))
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    environment = os.environ | ascii_only | {"PYTHONIOENCODING": "ascii"}
    run = ["run", "--suite", path, "--model", "baseline/oracle", "--out", "a b"]
    for arguments in (["cases", path], ["check", WIRE, "--table"], run):
        done = shell(*arguments, env=environment)
        assert done.returncode == 0, done.stderr
    assert "\u6d2a\u6c34" in Path("a b/episodes.csv").read_text("utf-8")


def test_a_folder_that_cannot_be_made_is_an_error_without_a_traceback(cli):
    Path("file").touch()
    result = cli("run", "--model", "baseline/oracle", "--out", "file/batch")
    assert (result.exit_code, "Check the path" in result.stderr) == (2, True)
