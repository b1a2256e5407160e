"""What a spreadsheet needs of every CSV."""

import codecs
import csv
from pathlib import Path

import pytest

from standoff.reporting.csv_file import write_csv
from tests.policy.conversations import audit, chat

EXCELS_LIMIT = 32_767


def rows_of(path):
    assert Path(path).read_bytes().startswith(codecs.BOM_UTF8)
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("cell", ["é" * EXCELS_LIMIT, "\U0001f600" * (EXCELS_LIMIT // 2)], ids=len)
def test_a_cell_that_just_fits_is_whole(cell):
    write_csv(Path("a.csv"), ["a"], [[cell]])
    assert rows_of("a.csv") == [{"a": cell}]


@pytest.mark.parametrize(
    "cell",
    ["x" * (EXCELS_LIMIT + 1), "\U0001f600" * 20_000, "=" * EXCELS_LIMIT, "\x1b" * 10_000],
    ids=["letters", "two units each", "longer by its quote", "longer when spelt out"],
)
def test_a_longer_cell_is_cut_to_fit_and_says_so(cell):
    write_csv(Path("a.csv"), ["a", "b"], [[cell, 1]])
    (row,) = rows_of("a.csv")
    assert EXCELS_LIMIT - 50 < len(row["a"].encode("utf-16-le")) / 2 <= EXCELS_LIMIT
    assert (row["a"].endswith(" more characters]"), row["b"]) == (True, "1")


def test_an_audit_cuts_long_arguments_in_its_csv_and_not_in_its_json():
    arguments = {"id": "Zoë", "note": "x" * 200_000}
    found = audit(chat([[("refund", arguments, "Done.")]]), out="out")
    (row,) = rows_of("out/findings.csv")
    assert (row["finding"], row["arguments"][:12]) == ("unchecked", '{"id": "Zoë"')
    assert row["arguments"].endswith("x... [167,308 more characters]")
    assert found.to_json()["findings"][0]["arguments"] == arguments
