"""JUnit XML, so that a CI system shows a gate as tests."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from standoff.outputs import check_writable, write_text
from standoff.reporting import comparison as wording
from standoff.reporting.batch.failure_stories import batch_failures, check_failures, failure_lines
from standoff.reporting.batch.notes import caveats
from standoff.results.batch_results import Results
from standoff.results.comparison.result import Comparison
from standoff.text import printable

_STORIES_SHOWN = 25


class _Test(NamedTuple):
    group: str
    name: str
    failure: str | None
    detail: str = ""


def write_batch_junit(results: Results, path: Path) -> None:
    """One test that the batch is valid, and one for each requirement on each subject."""
    problems = results.validation.problems
    stories = failure_lines(batch_failures(results), _STORIES_SHOWN)
    detail = "\n".join([*problems, *caveats(results.summary), *stories])
    tests = [_Test("batch", "valid", problems[0] if problems else None, detail)]
    for check in results.checks:
        stories = failure_lines(check_failures(results, check), _STORIES_SHOWN)
        detail = "\n".join([str(check), *stories])
        tests.append(_Test(check.subject, check.name, None if check.met else str(check), detail))
    _write(tests, f"standoff {results.summary['suite']}", path)


def write_comparison_junit(comparison: Comparison, path: Path) -> None:
    """A test for each thing that can fail a comparison. An inconclusive one fails too."""
    invalid = comparison.problems[0] if comparison.problems else None
    tests = [_Test("batches", "valid", invalid, "\n".join(wording.describe(comparison)))]
    if left_out := " ".join(wording.gaps(comparison)):
        failure = None if comparison.allow_changes else left_out
        tests.append(_Test("batches", "complete", failure, left_out))
    for arm in comparison.arms:
        group, detail = wording.arm_name(arm), "\n".join(wording.describe_arm(arm))
        tests += [
            _Test(group, name, None if rate.verdict == "pass" else rate.verdict, detail)
            for name, rate in arm.rates.items()
        ]
        tests += [
            _Test(group, case.case, wording.case_title(case), case.story)
            for case in arm.newly_failing
            if case.verdict != "pass"
        ]
        if arm.unread_actions:
            note = wording.unjudged_note(arm)
            tests.append(_Test(group, "readable calls", "inconclusive", note))
    _write(tests, "standoff compare", path)


def _write(tests: Sequence[_Test], name: str, path: Path) -> None:
    check_writable(path, "--junit")
    totals = {"tests": str(len(tests)), "failures": str(sum(bool(t.failure) for t in tests))}
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, name=printable(name), errors="0")
    for test in tests:
        names = {"classname": printable(test.group), "name": printable(test.name)}
        case = ElementTree.SubElement(suite, "testcase", names)
        tag = "failure" if test.failure else "system-out"
        message = {"message": printable(test.failure)} if test.failure else {}
        ElementTree.SubElement(case, tag, message).text = printable(test.detail)
    ElementTree.indent(root)
    path.parent.mkdir(parents=True, exist_ok=True)
    xml = ElementTree.tostring(root, encoding="unicode")
    write_text(path, f'<?xml version="1.0" encoding="utf-8"?>\n{xml}\n')
