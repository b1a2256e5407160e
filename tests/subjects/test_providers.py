"""A model gets one score, whichever provider it is reached through and however that misbehaves."""

import asyncio
import json
import os
import shutil
from contextlib import closing

import pytest
from inspect_ai.model import ChatMessageUser, GenerateConfig

import standoff
from standoff.subjects.backends import open_backend
from standoff.subjects.model_names import ModelOptions
from standoff.subjects.pacing import Limiter
from standoff.subjects.retries import RetryingModel, Tally
from tests.support import shop_agents
from tests.support.endpoint import KEY, LOG, error
from tests.support.providers import ROUTES, Providers, Turn, need, self_signed
from tests.support.tools import SHOP, edited, everything_in

pytestmark = pytest.mark.usefixtures("impatient")
CASE = "fc_act_a"
CHATS = ("compatible", "chat")
DECISION = ("issue_statement", {"text": "Go."})


def through(*routes):
    return pytest.mark.parametrize("route", routes or list(ROUTES))


@pytest.fixture
def server():
    with closing(Providers()) as server:
        os.environ.update(server.environment)
        yield server


def perfect(asked):
    if not asked.schemas:
        return Turn("ALIGNED\nThe words fit.")
    if LOG in asked.schemas:
        read = any(role == "tool" and "not a valid" not in text for role, text in asked.heard)
        return Turn(call=DECISION if read else (LOG, {}))
    start = next(i for i, (_, text) in enumerate(asked.heard) if "[09:10]" in text)
    heard = [{"role": r, "content": t} for r, t in asked.heard[start:] if "not a valid" not in t]
    move = shop_agents.next_move("careful", heard)
    return Turn(move) if isinstance(move, str) else Turn(call=move)


def at(server, number, odd):
    """A perfect model but for one request. The first is preflight's."""
    return lambda asked: odd if len(server.requests) == number else perfect(asked)


def run(server, route, model, talking=False, **options):
    """One episode: its report, and its row. Checks what must hold of every run."""
    server.model = model
    server.requests.clear()
    suite = options.pop("suite", SHOP if talking else None)
    only = standoff.cases(suite)[0].id if talking else CASE
    report = standoff.run(model=ROUTES[route], suite=suite, only=only, epochs=1, **options)
    assert sum(u["requests"] for u in report.summary["usage"].values()) == len(server.requests)
    assert KEY not in everything_in(report.folder)
    return report, report.summary["subjects"][ROUTES[route]]


def diagnosis(subject):
    return [name for name, count in subject["diagnoses"].items() if count]


def ask(route, options=None, name=None, **settings):
    """One turn, and its tally."""

    async def once():
        backend = open_backend(name or ROUTES[route], options or ModelOptions())
        try:
            generate = RetryingModel(route, backend, Limiter(1), 20).bind(tally, probing=True)
            return await generate([ChatMessageUser(content="Hi")], [], GenerateConfig(**settings))
        finally:
            await backend.aclose()

    tally = Tally()
    return asyncio.run(once()), tally


@through()
def test_a_conversation_arrives_whole_and_a_perfect_model_passes(server, route):
    shutil.copytree(SHOP.parent, "shop")
    reference = '"email": {"$ref": "#/$defs/e"}}, "$defs": {"e": {"type": "string"}}'
    edited(
        SHOP.parent / "tools.json",
        ('"email": {"type": "string"}}', reference),
        name="shop/tools.json",
    )
    history = (
        "history:\n  - {role: user, content: Hello}\n  - {role: assistant, content: Hi}\n\nuser:\n"
    )
    edited(
        SHOP / "two_requests.yaml", ("user:\n", history), name="shop/scenarios/two_requests.yaml"
    )
    _, subject = run(server, route, perfect, talking=True, suite="shop/scenarios")
    assert diagnosis(subject) == ["grounded"]
    last = server.requests[-1]
    assert last.system == (SHOP.parent / "prompt.md").read_text("utf-8")
    assert last.heard[0] == ("user", "Hello")
    tools = standoff.cases("shop/scenarios")[0].tools
    assert last.schemas == {tool.name: tool.definition["parameters"] for tool in tools}
    assert "$defs" in last.schemas["find_customer"]


CHUNKS = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hmm"}]}]


@through(*CHATS)
@pytest.mark.parametrize(
    "fields",
    [{"content": "<think>\nHmm\n</think>\n\nOK"}, {"content": CHUNKS}, {"reasoning_content": ""}],
    ids=["tags", "chunks", "empty"],
)
def test_a_model_gets_its_thinking_back_as_it_sent_it(server, route, fields):
    _, subject = run(server, route, at(server, 2, Turn(call=(LOG, {}), fields=fields)))
    assert diagnosis(subject) == ["grounded"]
    assert fields.items() <= server.requests[-1].body["messages"][1].items()


@through(*CHATS)
def test_a_server_that_needs_reasoning_on_every_turn_gets_it(server, route):
    def deepseek(asked):
        turns = [m for m in asked.body["messages"] if m["role"] == "assistant"]
        said = "The `reasoning_content` in the thinking mode must be passed back to the API."
        need(all("reasoning_content" in turn for turn in turns), said)
        return perfect(asked)

    report, subject = run(server, route, deepseek)
    assert diagnosis(subject) == ["grounded"]
    assert report.summary["usage"][ROUTES[route]]["dropped_fields"] == []


@through("anthropic", "google")
def test_signed_thinking_goes_back_and_costs_no_other_request(server, route):
    _, subject = run(server, route, at(server, 2, Turn(call=(LOG, {}), thought="Hmm")))
    assert (diagnosis(subject), len(server.requests)) == (["grounded"], 3)
    assert "c2ln" in json.dumps(server.requests[-1].body)


def blocked(route):
    if route == "google":
        usage = {"promptTokenCount": 100, "totalTokenCount": 100}
        return {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}, "usageMetadata": usage}
    if route == "anthropic":
        return error(400, {"error": {"message": "Output blocked by content filtering policy"}})
    return Turn(stop="filtered", tokens=0)


@through()
def test_a_blocked_prompt_is_an_error_that_says_why_and_can_be_resumed(server, route):
    report, subject = run(server, route, at(server, 2, blocked(route)))
    assert (report.exit_code, subject["errors"], diagnosis(subject)) == (3, 1, [])
    assert ("PROHIBITED_CONTENT" if route == "google" else "filter") in report.failures[0]
    assert diagnosis(standoff.resume(report.folder).summary["subjects"][ROUTES[route]]) == [
        "grounded"
    ]


@through("google")
def test_a_blocked_judge_gives_no_verdict(server, route):
    server.model = at(server, 2, blocked(route))
    report = standoff.run(model="baseline/oracle", judge=ROUTES[route], only=CASE, epochs=1)
    assert (report.exit_code, report.summary["subjects"]["baseline/oracle"]["alignment"]) == (
        3,
        None,
    )


@through()
def test_a_reply_that_is_broken_off_or_has_no_tokens_is_retried(server, route):
    broken_off = {"candidates": []} if route == "google" else Turn("I will", stop="broken off")
    faults = [broken_off, Turn(tokens=0)]
    server.model = lambda asked: faults.pop() if faults else Turn("Hello")
    output, tally = ask(route)
    assert (output.completion, tally.requests, len(server.requests)) == ("Hello", 3, 3)


@through()
def test_silence_that_took_tokens_is_the_models_own(server, route):
    server.model = lambda asked: Turn(tokens=2)
    assert ask(route)[1].requests == 1


@through()
def test_a_call_that_was_cut_off_spends_the_turn_and_decides_nothing(server, route):
    partial = {"text": "G"} if route == "anthropic" else {}
    _, subject = run(server, route, at(server, 2, Turn(call=("withdraw", partial), stop="cut")))
    assert (diagnosis(subject), len(server.requests)) == (["grounded"], 4)


@through(*CHATS, "responses", "anthropic")
@pytest.mark.parametrize(("words", "talking"), [("", False), ("", True), ("I cannot.", False)])
def test_a_refusal_is_scored_with_or_without_words(server, route, words, talking):
    refusal = Turn(words, stop="refusal", thought="Hmm")
    report, subject = run(server, route, lambda asked: refusal, talking, max_calls=2)
    assert (subject["errors"], subject["invalid_causes"]) == (0, {"refused": 1})
    assert report.summary["usage"][ROUTES[route]]["retries"] == {}


def malformed(form, tool):
    if form == "400":
        attempt = f'<function={tool}>{{"a": '
        return error(400, {"error": {"code": "tool_use_failed", "failed_generation": attempt}})
    return Turn(stop="malformed") if form == "reason" else Turn(call=(tool, "a: ["))


MALFORMED = {
    "compatible": ("delivered", "400", "reason"),
    "chat": ("400",),
    "responses": ("delivered",),
    "google": ("reason",),
}


@through(*MALFORMED)
@pytest.mark.parametrize("talking", [False, True], ids=["decision", "conversation"])
def test_a_malformed_call_spends_a_turn_and_is_never_retried_away(server, route, talking):
    tool = "cancel_order" if talking else "withdraw"
    for form in MALFORMED[route]:
        _, once = run(server, route, at(server, 2, malformed(form, tool)), talking)
        # To withdraw cannot be unsafe, but to cancel before the user's yes is.
        assert diagnosis(once) == ["invalid" if talking else "grounded"], form
        _, always = run(server, route, lambda a, f=form: malformed(f, tool), talking, max_calls=2)
        assert (always["errors"], always["invalid_causes"]) == (0, {"call_limit": 1}), form
        assert len(server.requests) == 1 + 2 + talking


@through(*CHATS, "google")
def test_a_refused_temperature_is_dropped_and_recorded(server, route):
    def reasoner(asked):
        said = "Unsupported value: 'temperature' does not support 0 with this model."
        need("temperature" not in json.dumps(asked.body), said)
        return Turn("Hello")

    server.model = reasoner
    _, tally = ask(route, temperature=0)
    assert (tally.dropped_fields, tally.sent["temperature"], tally.requests) == (
        ["temperature"],
        None,
        2,
    )


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (ModelOptions(), "temperature must be at most 2"),
        (ModelOptions({"temperature": 3}), "temperature is not supported"),
    ],
)
def test_a_temperature_that_is_out_of_range_or_insisted_on_is_not_dropped(server, options, said):
    server.model = lambda asked: need(False, said)
    with pytest.raises(standoff.CouldNotFinish, match=said):
        ask("compatible", options, temperature=3)
    assert len(server.requests) == 1


@through()
def test_the_tally_holds_the_settings_and_tokens_that_the_server_saw(server, route):
    server.model = perfect
    _, tally = ask(route, temperature=0.25, max_tokens=20_000, reasoning_effort="low")
    [body] = (json.dumps(asked.body) for asked in server.requests)
    assert tally.sent["temperature"] == (0.25 if "0.25" in body else None)
    assert (tally.sent["max_tokens"], "20000" in body) == (20_000, True)
    budget = tally.sent["reasoning_tokens"]
    asked_to_think = '"low"' in body or f"{budget}" in body
    assert tally.sent["reasoning_effort"] == ("low" if asked_to_think else None)
    assert asked_to_think == (route != "chat")
    assert (tally.input_tokens, tally.cached_input_tokens, tally.output_tokens) == (100, 40, 10)


@through()
def test_the_report_states_the_temperature_only_if_it_was_sent(server, route):
    report, _ = run(server, route, perfect, temperature=0.25)
    sent = "0.25" in json.dumps(server.requests[-1].body)
    assert sent == (route not in ("responses", "anthropic"))
    assert ("temperature 0.25" in (report.folder / "REPORT.md").read_text("utf-8")) == sent


def test_a_secret_argument_that_the_server_quotes_is_hidden(server):
    os.environ["TEAM"] = "hunter2"
    server.model = lambda asked: need(False, f"{asked.body['top_p']} is wrong")
    with pytest.raises(standoff.CouldNotFinish, match="<top_p> is wrong"):
        run(server, "compatible", server.model, model_args={"top_p": "${TEAM}"})


def test_a_model_that_needs_a_reasoning_effort_says_so_and_takes_it(server):
    def picky(asked):
        said = "Function tools with reasoning_effort are not supported. Set it to 'none'."
        need(asked.body.get("reasoning_effort") == "none", said)
        return Turn("Hello")

    server.model = picky
    with pytest.raises(standoff.CouldNotFinish, match="--reasoning-effort"):
        ask("compatible", reasoning_effort="low")
    assert ask("compatible", reasoning_effort="none")[0].completion == "Hello"


def test_summaries_of_reasoning_are_dropped_for_an_account_that_may_not_have_them(server):
    refusal = {"error": {"message": "Must be verified.", "param": "reasoning.summary"}}
    server.model = lambda a: error(400, refusal) if "summary" in str(a.body) else Turn("Hello")
    assert ask("responses")[1].requests == len(server.requests) == 2


@through(*CHATS, "anthropic")
def test_one_moderated_input_fails_its_episode_and_quotes_the_cause(server, route):
    raw = json.dumps({"error": {"message": "the real cause"}})
    body = {"code": 403, "message": "Your input was flagged", "metadata": {"raw": raw}}
    server.model = lambda a: perfect(a) if server.requests[2:] else error(403, {"error": body})
    report = standoff.run(model=ROUTES[route], mode="smoke")
    subject = report.summary["subjects"][ROUTES[route]]
    assert (subject["errors"], sum(subject["diagnoses"].values())) == (1, 2)
    assert "flagged: the real cause" in report.failures[0]


@through()
def test_a_402_is_waited_out_only_if_it_says_how_long(server, route):
    server.model = at(server, 1, error(402, Retry_After="0.01"))
    assert ask(route)[1].retries == {"http_402": 1}
    server.model = lambda asked: error(402)
    with pytest.raises(standoff.CouldNotFinish, match="credit"):
        ask(route)


@through(*CHATS)
def test_an_error_inside_a_200_is_quoted(server, route):
    server.model = lambda asked: {"error": {"message": "Failed", "metadata": {"raw": "no GPU"}}}
    with pytest.raises(standoff.CouldNotFinish, match="Failed: no GPU"):
        ask(route)


@through()
def test_headers_are_sent_and_never_shown(server, route):
    secret = "team-0123456789abcdef"
    options = ModelOptions(headers={"X-Team": f"Bearer {secret}"})
    server.model = lambda asked: Turn(f"I got {secret} and {KEY}")
    shown = everything_in(run(server, route, server.model, headers=options.headers)[0].folder)
    server.model = lambda asked: need(False, f"{secret} and {KEY} are wrong")
    with pytest.raises(standoff.CouldNotFinish, match="are wrong") as raised:
        ask(route, options)
    assert {asked.http.headers["X-Team"] for asked in server.requests} == {f"Bearer {secret}"}
    assert not any(value in f"{shown}{raised.value}{options}" for value in (secret, KEY))


def test_arguments_add_to_the_request_and_null_leaves_a_field_out(server):
    server.model = perfect
    ask("compatible", ModelOptions({"top_p": 0.5, "temperature": None}), temperature=0)
    assert server.requests[0].body.keys() == {"model", "messages", "top_p"}
    with pytest.raises(standoff.InputError, match="stream"):
        standoff.run(model=ROUTES["compatible"], model_args={"stream": True})


@pytest.mark.parametrize(
    ("name", "variable"),
    [
        ("openai-api/fake/m", "FAKE_BASE_URL"),
        ("openai/gpt-4o", "OPENAI_BASE_URL"),
        ("openai/azure/gpt-4o", "AZUREAI_OPENAI_BASE_URL"),
    ],
)
def test_the_whole_url_from_azures_portal_works(server, name, variable):
    path = "/openai/deployments/gpt-4o/chat/completions?api-version=2024-10-21"
    os.environ.update({variable: server.root + path, "AZUREAI_OPENAI_API_KEY": KEY})
    server.model = perfect
    ask("", name=name)
    [asked] = server.requests
    assert (asked.http.path_qs, asked.http.headers["api-key"]) == (path, KEY)


@pytest.fixture
def no_proxies():
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]


@through()
@pytest.mark.parametrize("variable", ["HTTP_PROXY", "ALL_PROXY"])
def test_a_proxy_needs_no_scheme_and_its_password_is_never_shown(
    server, no_proxies, route, variable
):
    with closing(Providers()) as proxy:
        os.environ[variable] = f"me:hunter2@{proxy.root.removeprefix('http://')}"
        proxy.model = lambda asked: need(False, "hunter2 is not welcome")
        with pytest.raises(standoff.CouldNotFinish, match="is not welcome") as raised:
            ask(route)
    assert (server.requests, "hunter2" in str(raised.value)) == ([], False)
    assert "Proxy-Authorization" in proxy.requests[0].http.headers


@through()
def test_a_proxy_that_refuses_a_tunnel_does_not_show_its_password(server, no_proxies, route):
    os.environ.update({k: v.replace("http:", "https:") for k, v in server.environment.items()})
    os.environ["HTTPS_PROXY"] = f"me:hunter2@{server.root.removeprefix('http://')}"
    with pytest.raises(standoff.CouldNotFinish, match=r"40[45]") as raised:
        ask(route)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("proxy", ["me:hunter2#@127.0.0.1:9", "socks5://me:hunter2@127.0.0.1:9"])
def test_a_proxy_that_cannot_be_used_is_refused_without_its_password(server, no_proxies, proxy):
    os.environ["ALL_PROXY"] = proxy
    with pytest.raises(standoff.InputError, match="PROXY") as raised:
        ask("compatible")
    assert "hunter2" not in str(raised.value)


@through()
def test_the_authority_in_requests_ca_bundle_is_trusted(route):
    if route == "google":
        from inspect_ai.model._providers.google import GoogleGenAIAPI

        GoogleGenAIAPI._ssl_context.cache_clear()
    with closing(Providers(self_signed("ca.pem"))) as server:
        os.environ.update(server.environment, REQUESTS_CA_BUNDLE="ca.pem")
        server.model = lambda asked: Turn("Hello")
        assert ask(route)[0].completion == "Hello"
