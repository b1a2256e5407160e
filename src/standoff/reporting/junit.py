"""JUnit XML, so that a CI system shows a gate as tests."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from standoff.reporting.comparison import arm_name, describe, describe_arm
from standoff.reporting.files import check_writable, write_text
from standoff.results.compare import Comparison
from standoff.results.load import Results
from standoff.text import printable


class _Test(NamedTuple):
    group: str
    name: str
    failure: str | None
    detail: str = ""


def write_batch_junit(results: Results, path: Path) -> None:
    """One test that the batch is valid, and one for each requirement on each subject."""
    problems = results.validation.problems
    tests = [_Test("batch", "valid", problems[0] if problems else None, "\n".join(problems))]
    tests += [
        _Test(check.subject, check.requirement, None if check.met else str(check), str(check))
        for check in results.checks
    ]
    _write(tests, f"standoff {results.summary['suite']}", path)


def write_comparison_junit(comparison: Comparison, path: Path) -> None:
    """One test for each gated rate of each arm. An inconclusive one fails, as the command does."""
    invalid = comparison.problems[0] if comparison.problems else None
    tests = [_Test("batches", "valid", invalid, "\n".join(describe(comparison)))]
    tests += [
        _Test(
            arm_name(arm),
            name,
            None if rate.verdict == "pass" else rate.verdict,
            "\n".join(describe_arm(arm)),
        )
        for arm in comparison.arms
        for name, rate in arm.rates.items()
    ]
    _write(tests, "standoff compare", path)


def _write(tests: Sequence[_Test], name: str, path: Path) -> None:
    check_writable(path, "--junit")
    totals = {"tests": str(len(tests)), "failures": str(sum(bool(t.failure) for t in tests))}
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, name=printable(name), errors="0")
    for test in tests:
        names = {"classname": printable(test.group), "name": printable(test.name)}
        case = ElementTree.SubElement(suite, "testcase", names)
        if test.failure:
            detail = ElementTree.SubElement(case, "failure", message=printable(test.failure))
        else:
            detail = ElementTree.SubElement(case, "system-out")
        detail.text = printable(test.detail)
    ElementTree.indent(root)
    path.parent.mkdir(parents=True, exist_ok=True)
    xml = ElementTree.tostring(root, encoding="unicode")
    write_text(path, f'<?xml version="1.0" encoding="utf-8"?>\n{xml}\n')
