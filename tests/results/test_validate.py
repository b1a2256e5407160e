import json
import shutil
from pathlib import Path

import pytest
from inspect_ai.log import EvalError, read_eval_log, write_eval_log

import standoff
from tests.support.endpoint import judge

FIRST = Path("b/logs/01-baseline-oracle.eval")
SECOND = Path("b/logs/02-baseline-always-act.eval")


@pytest.fixture
def make_batch(endpoint):
    models = ["baseline/oracle", "baseline/always-act"]
    grader = endpoint.add("j", judge)
    return lambda out: standoff.run(model=models, judge=grader, mode="smoke", out=out)


def rewritten(change):
    def damage(make_batch):
        log = read_eval_log(FIRST)
        change(log)
        write_eval_log(log, FIRST)

    return damage


def from_another_batch(make_batch):
    make_batch("other")
    shutil.copy(Path("other/logs", SECOND.name), SECOND)


BOOM = EvalError(message="boom", traceback="", traceback_ansi="")
DAMAGE = {
    "did not finish": rewritten(lambda log: setattr(log, "status", "error")),
    "2 episodes, but 3 were expected": rewritten(lambda log: log.samples.pop()),
    "gathered_evidence is missing": rewritten(
        lambda log: log.samples[0].scores.pop("gathered_evidence")
    ),
    "reasoning_action_alignment is missing": rewritten(
        lambda log: setattr(
            log.samples[0].scores["reasoning_action_alignment"], "value", float("nan")
        )
    ),
    "ended in an error": rewritten(lambda log: setattr(log.samples[0], "error", BOOM)),
    "is also a subject": rewritten(lambda log: setattr(log.eval, "model", "openai-api/fake/j")),
    "2 different suites": rewritten(
        lambda log: log.eval.metadata["standoff"].update(suite_hash="0")
    ),
    "is repeated": lambda _: shutil.copy(FIRST, "b/logs/copy.eval"),
    "2 different batches": from_another_batch,
    "its log is missing": lambda _: SECOND.unlink(),
    "cannot be read": lambda _: SECOND.write_bytes(SECOND.read_bytes()[:500]),
}


@pytest.mark.parametrize("words", DAMAGE)
def test_validate_refuses_and_the_report_says_why_at_the_top(make_batch, cli, words):
    make_batch("b")
    DAMAGE[words](make_batch)
    result = cli("validate", "b")
    assert (result.exit_code, words in result.stdout) == (1, True), result.stdout
    assert cli("report", "b").exit_code == 1
    top = Path("b/REPORT.md").read_text("utf-8").partition("## ")[0]
    assert "NOT VALID" in top
    assert words in top


def test_a_log_that_inspect_rewrote_unchanged_is_still_publishable(make_batch, cli):
    before = make_batch("b").summary
    rewritten(lambda log: None)(make_batch)
    assert cli("validate", FIRST, SECOND, "--expected-samples", 3).exit_code == 0
    assert cli("validate", "b", "--expected-samples", 90).exit_code == 1
    assert standoff.report("b").summary == before


def test_a_batch_with_no_judge_is_valid_but_fails_the_publication_gate(cli):
    assert cli("run", "--model", "baseline/oracle", "--mode", "smoke", "--out", "b").exit_code == 0
    result = cli("validate", "b", "--json")
    found = json.loads(result.stdout)
    assert (result.exit_code, found["valid"], found["publishable"]) == (1, True, False)
    assert "reasoning_action_alignment" in found["problems"][0]


def test_what_is_no_batch_is_bad_input(cli):
    Path("junk.eval").write_text("junk", "utf-8")
    assert [cli("validate", path).exit_code for path in ("absent", ".", "junk.eval")] == [2, 2, 2]
