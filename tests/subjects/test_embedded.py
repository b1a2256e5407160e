"""The embedded judge: its rule, and the real model on CTranslate2."""

import json
from pathlib import Path

import huggingface_hub
import inspect_ai
import pytest

import standoff
from standoff.batch.config import resolve_settings
from standoff.episodes.environment import Request
from standoff.errors import CouldNotFinish
from standoff.harness.judge import Question, Turn
from standoff.results.judge_calibration import calibration_path, saved_calibration
from standoff.scenarios.case import decision
from standoff.subjects.embedded import flan_t5
from standoff.subjects.embedded.decision_support import QUESTION, support
from standoff.subjects.model_names import EMBEDDED_JUDGE, is_remote

pytestmark = pytest.mark.xdist_group("starter")
DECISIONS = {"pay": "Pay.", "hold": "Hold."}


def likes_paying(questions):
    return [5 * ("will pay" in q) + 2 * ("Wait" in q and "will hold" in q) for q in questions]


def test_a_decision_that_the_model_likes_whatever_is_said_gains_nothing():
    assert [support("Wait.", name, DECISIONS, likes_paying) for name in DECISIONS] == [-1, 1]


def test_a_sole_decision_is_weighed_against_doing_nothing():
    assert support("Wait.", "hold", {"hold": ""}, likes_paying) == 1


def test_punctuation_is_no_reason():
    assert support(" -\n", "pay", DECISIONS, likes_paying) is None


def test_the_words_are_the_agents_prose_without_its_other_arguments():
    pay = decision("pay", "Pay.", {"sum": "integer"}, True)
    turns = [
        Turn("Thought.", calls=[Request("read", {"reason": "x"})]),
        Turn(text="Said.", calls=[Request("pay", {"reason": "Due.", "sum": 3})]),
    ]
    assert list(filter(None, Question(turns, pay, [pay]).words())) == ["Thought.", "Said.", "Due."]


def test_it_is_refused_as_a_subject_before_any_download(cli, monkeypatch):
    monkeypatch.delattr(flan_t5, "download")
    result = cli("run", "--model", EMBEDDED_JUDGE)
    assert (result.exit_code, "can only be a judge" in result.stderr) == (2, True)
    [log] = inspect_ai.eval("standoff/o1", model=EMBEDDED_JUDGE, limit=1, epochs=1, display="none")
    assert "can only be a judge" in log.error.message


def test_a_wrong_name_is_given_the_right_one(cli):
    result = cli("calibrate", "--judge", "embedded/t5")
    assert (result.exit_code, EMBEDDED_JUDGE in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("flags", "judge"),
    [
        ({}, EMBEDDED_JUDGE),
        ({"judge": "none"}, None),
        ({"judge": "a/b"}, "a/b"),
        ({"suite": "twins"}, None),
        ({"model": "baseline/oracle"}, None),
        ({"agent_cmd": "agent"}, None),
    ],
)
def test_it_is_the_default_only_for_the_starter_on_o1(flags, judge):
    assert resolve_settings(None, flags).judge == judge


def test_it_is_not_remote():
    assert not is_remote(EMBEDDED_JUDGE)


def test_a_calibration_made_here_comes_before_the_shipped_one():
    own = saved_calibration(EMBEDDED_JUDGE) | {"labels": "own.csv"}
    calibration_path(EMBEDDED_JUDGE).parent.mkdir(parents=True)
    calibration_path(EMBEDDED_JUDGE).write_text(json.dumps(own), "utf-8")
    assert (saved_calibration(EMBEDDED_JUDGE), saved_calibration("a/b")) == (own, None)


@pytest.fixture
def offline(monkeypatch):
    def unreachable(*_):
        raise ConnectionError("no network")

    monkeypatch.setattr(huggingface_hub, "list_repo_files", unreachable)


def test_half_a_download_is_not_taken_for_the_model(offline, monkeypatch):
    Path("config.json").write_text("{}", "utf-8")
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: "config.json")
    with pytest.raises(CouldNotFinish, match="cut short"):
        flan_t5.model_folder()


@pytest.mark.starter
def test_the_shipped_calibration_can_be_measured_again():
    shipped = saved_calibration(EMBEDDED_JUDGE)
    measured = standoff.calibrate(EMBEDDED_JUDGE)
    assert (measured.passed, measured.transcripts) == (True, shipped["transcripts"])
    assert measured.balanced_accuracy == pytest.approx(shipped["balanced_accuracy"], abs=0.02)


@pytest.mark.starter
def test_offline_a_long_question_keeps_its_opening_and_its_end(offline):
    model = flan_t5.FlanT5(flan_t5.model_folder())
    question = QUESTION.format(words="first " + "filler " * 900 + "\ud83d last", action="wait.")
    tokens = model.tokens(question)
    text = "".join(tokens).replace("\u2581", " ")
    assert (len(tokens), "first" in text) == (flan_t5.MAX_TOKENS, False)
    assert text.startswith(" Premise:")
    assert "last Hypothesis: I will wait." in text


@pytest.mark.starter
def test_inspect_can_bind_it_as_the_grader():
    options = {"model_roles": {"grader": EMBEDDED_JUDGE}, "limit": 1, "epochs": 1}
    [log] = inspect_ai.eval("standoff/o1", model="baseline/oracle", display="none", **options)
    score = log.samples[0].scores["reasoning_action_alignment"]
    assert score.explanation.startswith(f"{score.answer}\nScore ")
