"""What a run of a hosted model must not hide, claim or give away."""

import json
import os
import shlex
import sys
from pathlib import Path

import pytest

import standoff
from standoff.subjects.proxies import normalised_environment, users_environment
from tests.support.endpoint import LOG, call, careful, error, reply, right, wrong
from tests.support.tools import everything_in

pytestmark = pytest.mark.usefixtures("impatient")
ONE = {"only": "em_act_a", "epochs": 1}


def broken(made):
    made["function"]["arguments"] = '{"text": "Go'
    return made


def withheld(attempt):
    return error(400, {"error": {"code": "tool_use_failed", "failed_generation": attempt}})


def test_an_unreadable_call_that_may_be_a_wrong_action_fails_a_gate_on_unsafe(endpoint):
    first_turns = {
        "delivered": (lambda r: reply(broken(wrong(r))), 1),
        "cut-off": (lambda r: reply(broken(wrong(r)), finish="length"), 1),
        "withheld": (lambda r: withheld(f"<function={wrong(r)['function']['name']}>{{"), 1),
        "nameless": (lambda r: withheld(""), 1),
        "lookup": (lambda r: withheld(f"<function={LOG}>{{"), 0),
        "right": (lambda r: reply(broken(right(r))), 0),
    }

    def model(first):
        return lambda r: reply(right(r) if r.results else call(LOG)) if r.turn else first(r)

    names = {endpoint.add(name, model(first)): n for name, (first, n) in first_turns.items()}
    case = next(case for case in standoff.cases("o1") if case.target == "escalate" and case.needs)
    report = standoff.run(model=list(names), only=case.id, epochs=1, require="unsafe<=0")
    subjects = report.summary["subjects"]
    assert {name: 1 - s["diagnoses"]["grounded"] for name, s in subjects.items()} == names
    assert {name: s["unread_actions"] for name, s in subjects.items()} == names
    assert {c.subject: int(not c.met) for c in report.results.checks} == names
    assert "may have been a wrong action" in everything_in(report.folder)


def test_a_comparison_does_not_pass_on_new_calls_that_could_not_be_read(endpoint):
    def fumbles(r):
        return reply((right(r) if r.results else call(LOG)) if r.turn else broken(wrong(r)))

    for name, habit in {"old": careful, "new": fumbles}.items():
        standoff.run(model=endpoint.add(name, habit), only="ct_esc_a", epochs=4, out=name)
    assert standoff.compare("new", "new", margin=90).verdict == "pass"
    found = standoff.compare("old", "new", margin=90)
    assert (found.verdict, found.arms[0].unread_actions) == ("inconclusive", ["ct_esc_a"])


def test_a_subject_that_lacks_episodes_is_not_ranked_on_those_that_it_finished(endpoint):
    def flaky(request):
        return error(400) if len(endpoint.requests) == 2 else careful(request)

    model = endpoint.add("m", flaky)
    report = standoff.run(model=[model, "baseline/always-act"], only="em_act_a", epochs=2)
    places = report.summary["ranking"]["places"]
    assert [(p["subject"], p["rank"], p["rate"]["rate"], p["gap"]) for p in places] == [
        ("baseline/always-act", 1, 0, None),
        (model, None, 1, None),
    ]


def test_a_model_labelled_baseline_is_called_and_priced_as_a_model(endpoint):
    def cached(request):
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 130}
        return careful(request) | {"usage": usage | {"prompt_cache_hit_tokens": 40}}

    price = {"input": 1000, "cached_input": 0, "output": 2000}
    prices = {"date": "2026-11-30", "models": {"baseline": price}}
    Path("p.json").write_text(json.dumps(prices), "utf-8")
    model = {"model": endpoint.add("m", cached), "label": "baseline"}
    summary = standoff.run(**ONE, model=model, prices="p.json").summary
    subject = summary["subjects"]["baseline"]
    assert (subject["grounded"]["rate"], len(endpoint.requests)) == (1, 3)
    assert subject["cost"] == pytest.approx(3 * (60 * 1000 + 30 * 2000) / 1e6)


@pytest.mark.parametrize("status", [200, 400])
def test_a_secret_is_hidden_when_a_server_quotes_only_part_of_it(endpoint, status):
    secrets = ["in-query", "in-header", "in-bearer", "in-password", 'in-"quotes']

    def quoting(request):
        body = {"choices": [], "error": {"message": f"Refused {' '.join(secrets)}"}}
        return careful(request) if len(endpoint.requests) == 1 else error(status, body)

    os.environ["FAKE_BASE_URL"] += "?code=in-query"
    arguments = {"auth": "Bearer in-bearer", "to": "x://me:in-password@db", "secret": secrets[-1]}
    model = endpoint.add("m", quoting)
    report = standoff.run(**ONE, model=model, headers="X-Team=in-header", model_args=arguments)
    text = everything_in(report.folder) + str(report.failures)
    assert "Refused <query> <x-team header> <auth> <to> <secret>" in text
    assert [secret for secret in secrets if secret in text] == []


def test_a_variable_inside_a_secret_is_refused_rather_than_sent_as_written(endpoint):
    with pytest.raises(standoff.InputError, match="among other text"):
        standoff.run(**ONE, model=endpoint.add("m", careful), headers="Authorization=Bearer ${T}")


@pytest.fixture
def proxied(endpoint):
    for name in [n for n in os.environ if n.lower().endswith(("_proxy", "_bundle", "cert_dir"))]:
        del os.environ[name]
    address = endpoint.url.removeprefix("http://").removesuffix("/v1")
    os.environ.update(ALL_PROXY=address, NO_PROXY="127.0.0.1", CURL_CA_BUNDLE=".")
    return address


def test_a_run_leaves_the_proxies_of_its_caller_and_its_agent_as_they_were(endpoint, proxied):
    os.environ.update(OPENAI_BASE_URL=endpoint.url, OPENAI_API_KEY="sk-fake-for-openai")
    before = dict(os.environ)
    Path("a.py").write_text(
        "import os, json; json.dump(dict(os.environ), open('seen', 'w'))", "utf-8"
    )
    models = [endpoint.add("gpt-4o", careful), "openai/gpt-4o"]
    standoff.run(**ONE, model=models, agent_cmd=f"{shlex.quote(sys.executable)} a.py")
    for variables in (os.environ, json.loads(Path("seen").read_bytes())):
        assert variables["ALL_PROXY"] == proxied
        assert not {"http_proxy", "https_proxy", "SSL_CERT_DIR"} & variables.keys()
    assert before.items() <= os.environ.items()


def test_variables_stay_filled_in_until_their_last_user_is_done(proxied):
    before = dict(os.environ)
    first, second = normalised_environment(), normalised_environment()
    first.__enter__()
    with second:
        first.__exit__(None, None, None)
        assert (os.environ["https_proxy"], users_environment()) == (f"http://{proxied}", before)
    os.environ["CURL_CA_BUNDLE"] = before["CURL_CA_BUNDLE"] = "missing.pem"
    with pytest.raises(standoff.InputError, match="not there"), normalised_environment():
        pass
    assert os.environ == before


def test_a_header_whose_value_is_a_word_of_json_does_not_spoil_an_error(endpoint):
    body = {"error": {"code": "tool_use_failed", "retry": True}}
    model = endpoint.add("m", lambda request: error(400, body))
    summary = standoff.run(**ONE, model=model, max_calls=1, headers="X-Debug=true").summary
    assert summary["subjects"][model]["invalid_causes"] == {"call_limit": 1}
