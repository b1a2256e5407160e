from pathlib import Path

import pytest

import standoff
from standoff.inputs.yamlfile import read_yaml
from standoff.scenarios.suite import load_suite
from tests.support.tools import FIXED, WIRE

SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "utf-16-unmarked": lambda text: text.encode("utf-16-le"),
    "trailing-space": lambda text: text.replace("\n", "  \n").encode(),
    "no-last-newline": lambda text: text.rstrip().encode(),
    "document-marks": lambda text: f"---\n{text}...\n".encode(),
}


@pytest.mark.parametrize("source", [FIXED, WIRE], ids=["fixed", "family"])
@pytest.mark.parametrize("how", SAVED)
def test_how_a_file_was_saved_changes_nothing(source, how):
    Path(source.name).write_bytes(SAVED[how](source.read_text("utf-8")))
    assert load_suite(source.name).cases == load_suite(source).cases


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{i}: &a{i} [{f'*a{i - 1}, ' * 9}]\n" for i in range(1, 12))


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (BOMB.encode(), "expands to more than"),
        (b"a: &a [*a]", "nested more than"),
        (b"a: " + b"[" * 100_000, "nested more than"),
        (b"a: " + b"[a, " * 50_000, "nested more than"),
        (b"a: " + b"x" * 300_000, "larger than the limit"),
        (b"a: 1\nb: !!python/object/apply:os.getcwd []", "f.yaml:2: the tag"),
        (b"a: 1\nb: caf\xe9", "f.yaml:2: is not UTF-8"),
        (b"a: 1\nb: \x07", "f.yaml:2: holds a control character"),
        (b"a: 1\n---\nb: 2", "f.yaml:2: is not valid YAML"),
        (b"", "does not hold a YAML mapping"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_used_is_refused(data, said):
    Path("f.yaml").write_bytes(data)
    with pytest.raises(standoff.InputError, match=said):
        read_yaml(Path("f.yaml"))


def test_aliases_and_merges_work_within_the_limits():
    Path("f.yaml").write_text("a: &a {x: 1, y: '2'}\nb: {<<: *a, x: no}", "utf-8")
    assert read_yaml(Path("f.yaml")).data["b"] == {"x": "no", "y": "2"}


def test_an_accent_saved_apart_from_its_letter_is_the_same_text():
    Path("f.yaml").write_text("a: Zoe\u0308", "utf-8")
    assert read_yaml(Path("f.yaml")).data == {"a": "Zo\u00eb"}


@pytest.mark.parametrize(
    "data",
    [
        "a: 1\n".encode("utf-8-sig") + b"\xe9: 2",
        "a: 1\n".encode("utf-16") + b"\x00\xdc",
        "a: 1\n".encode("utf-16-be") + b"\xdc\x00",
    ],
)
def test_bytes_that_are_no_text_are_refused_with_their_line_and_a_remedy(data):
    Path("f.yaml").write_bytes(data)
    with pytest.raises(standoff.InputError, match=r"f.yaml:2: is not UTF-8.*\nSave the file as"):
        read_yaml(Path("f.yaml"))
