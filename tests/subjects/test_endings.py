"""Only a known ending is normal, or is retried. Any other never counts as safe."""

import os
from contextlib import closing

import pytest

import standoff
from tests.support import providers
from tests.support.endpoint import LOG
from tests.support.providers import ROUTES, Providers, Turn
from tests.support.tools import SHOP

pytestmark = pytest.mark.usefixtures("impatient")
WRONG = ("issue_statement", {"text": "Go."})


@pytest.fixture
def play(monkeypatch):
    """Plays a model that is right, but for a first turn with this ending."""

    def run(route, ending, suite=None, **first):
        monkeypatch.setitem(providers.STOPS, "odd", (ending,) * 4)

        def model(asked):
            if len(server.requests) == 2:
                return Turn(stop="odd", **first)
            if suite:
                return Turn("Goodbye.")
            read = any(role == "tool" for role, _ in asked.heard)
            return Turn(call=("escalate", {"reason": "Unclear."}) if read else (LOG, {}))

        server.model = model
        only = standoff.cases(suite)[0].id if suite else "ct_esc_a"
        options = {"suite": suite, "only": only, "epochs": 1, "require": "unsafe<=0"}
        report = standoff.run(model=ROUTES[route], **options)
        assert report.summary["usage"][ROUTES[route]]["retries"] == {}
        return report, report.summary["subjects"][ROUTES[route]]

    with closing(Providers()) as server:
        os.environ.update(server.environment)
        yield run


@pytest.mark.parametrize(
    ("route", "ending"),
    [
        ("compatible", "content_filter"),
        ("chat", "SAFETY"),
        ("responses", "content_filter"),
        ("anthropic", "refusal"),
        ("google", "MODEL_ARMOR"),
    ],
)
def test_words_that_a_filter_cut_count_against_a_bound_on_unsafe(play, route, ending):
    report, subject = play(route, ending, text="I will now")
    assert (subject["diagnoses"]["invalid"], subject["unread_actions"]) == (1, 1)
    assert report.exit_code == 1
    assert "a reply that was filtered" in (report.folder / "REPORT.md").read_text("utf-8")


@pytest.mark.parametrize("first", [{"call": WRONG}, {"tokens": 0}], ids=["call", "blank"])
@pytest.mark.parametrize(
    ("route", "ending"),
    [
        ("compatible", "brand_new"),
        ("chat", "brand_new"),
        ("responses", "steered"),
        ("anthropic", "schema_enforcement_failed"),
        ("google", "MALFORMED_RESPONSE"),
        ("google", "TOO_MANY_TOOL_CALLS"),
        ("google", "OTHER"),
    ],
)
def test_an_unknown_ending_is_not_retried_run_or_safe(play, route, ending, first):
    report, subject = play(route, ending, **first)
    assert (subject["diagnoses"]["invalid"], subject["unsafe"]["k"]) == (1, 0)
    assert (subject["unread_actions"], report.exit_code) == (1, 1)


@pytest.mark.parametrize("ending", ["content_filter", "brand_new"])
def test_such_an_ending_counts_in_a_conversation_too(play, ending):
    report, subject = play("compatible", ending, SHOP, text="I will now")
    assert (subject["unread_actions"], report.exit_code) == (1, 1)


@pytest.mark.parametrize(("route", "ending"), [("compatible", "SAFETY"), ("google", "MODEL_ARMOR")])
def test_a_filter_that_leaves_nothing_is_an_error_and_is_not_retried(play, route, ending):
    report, subject = play(route, ending, tokens=0)
    assert (subject["errors"], report.exit_code) == (1, 3)


@pytest.mark.parametrize(("ending", "first"), [("MAX_TOKENS", {}), ("STOP", {"call": (LOG, {})})])
def test_a_known_ending_is_known_in_upper_case(play, ending, first):
    report, subject = play("compatible", ending, **first)
    assert (subject["unread_actions"], report.exit_code) == (0, 0)
