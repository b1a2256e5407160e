import json
import os
from contextlib import closing
from pathlib import Path

import pytest

import standoff
from standoff.results.prices import cost_of, seller_of
from standoff.results.usage import Usage
from tests.support.endpoint import KEY, careful, judge
from tests.support.providers import Providers, Turn

ONE = {"only": "em_act_a", "epochs": 1}


def prices(**models):
    listed = {f"openai-api/fake/{name}": price for name, price in models.items()}
    Path("prices.json").write_text(json.dumps({"date": "2026-11-30", "models": listed}), "utf-8")
    return "prices.json"


def used(name, *counts, **more):
    return Usage(*counts, name=name, started="2026-11-01T12:00:00+00:00", **more)


def test_cost_takes_in_preflight_and_the_judge_and_outlives_its_file(endpoint, cli):
    model, grader = endpoint.add("m", careful), endpoint.add("j", judge)
    file = prices(m={"input": 1000, "output": 2000}, j={"input": 100, "output": 0})
    size = standoff.estimate(**ONE, model=model, judge=grader, prices=file)
    part = size.models[model]
    assert part.cost == pytest.approx(part.input_tokens / 1000 + part.output_tokens / 500)
    assert size.cost == pytest.approx(part.cost + size.models[grader].input_tokens / 10_000)
    assert (
        "lists for 2026-11-30" in cli("run", "--model", model, "--prices", file, "--dry-run").stdout
    )
    standoff.run(**ONE, model=model, judge=grader, prices=file, out="b")
    Path(file).unlink()
    summary = standoff.report("b").summary
    assert (len(endpoint.sent_to("m")), len(endpoint.sent_to("j"))) == (3, 2)
    assert (summary["subjects"][model]["cost"], summary["cost"]) == (0.36, 0.38)
    for report in ("REPORT.md", "report.html"):
        assert "0.38" in Path("b", report).read_text("utf-8")
    assert standoff.report("b", prices=prices(m={"input": 0, "output": 0})).summary["cost"] == 0.02


def test_what_was_not_measured_reported_or_priced_is_never_free(endpoint):
    def once_silent(request):
        return careful(request) | ({"usage": None} if request.turn else {})

    models = [endpoint.add("m", once_silent), endpoint.add("unlisted", careful), "baseline/oracle"]
    options = {**ONE, "model": models, "prices": prices(m={"input": 1, "output": 1})}
    summary = standoff.run(**options, agent=lambda episode: None).summary
    assert [s["cost"] for s in summary["subjects"].values()] == [None, None, None, 0]
    assert summary["cost"] is standoff.estimate(**options).cost is None


def test_listed_prices_apply_to_cached_tokens_as_such():
    cost = cost_of(used("openai/gpt-4o", 1000, 2_000_000, 100_000, cached_input_tokens=10**6), None)
    assert cost["cost"] == pytest.approx(2.5 + 1.25 + 1)
    prices = cost["prices"]
    assert (prices["source"].split()[0], prices["date"]) == ("genai-prices", "2026-11-01")
    written = used("anthropic/claude-sonnet-4-5", 1000, 10**6, 0, cache_write_tokens=10**6)
    assert cost_of(written, None)["cost"] == pytest.approx(3.75)


def test_many_short_requests_do_not_pay_the_price_of_a_long_one():
    many, one = (cost_of(used("google/gemini-2.5-pro", n, 10**6, 0), None) for n in (1000, 1))
    assert (many["cost"], one["cost"]) == (1.25, 2.5)


def test_a_service_is_priced_by_its_address_and_not_by_who_made_the_model():
    os.environ.update(MINE_API_KEY="none", MINE_BASE_URL="https://api.groq.com/openai/v1")
    assert seller_of("openai-api/mine/openai/gpt-oss-120b") == "groq"  # Nothing is called.
    assert cost_of(used("openai-api/box/gpt-4o", 1, 100, 10), None)["cost"] is None


def test_a_bad_price_gets_file_line_and_remedy(cli):
    Path("p.yaml").write_text("date: 2026-11-30\nmodels:\n  a/b: {input: -1, output: 1}", "utf-8")
    result = cli("run", "--model", "a/b", "--prices", "p.yaml", "--dry-run")
    assert (result.exit_code, result.stderr.startswith("p.yaml:3: ")) == (2, True)


@pytest.mark.parametrize(
    ("model", "seller", "dollars"),
    [
        ("openai/azure/gpt-4o", "azure", 2.5),
        ("anthropic/azure/claude-sonnet-4-5", "azure", 3),
        ("google/vertex/gemini-2.5-pro", "google", 1.25),
        ("anthropic/vertex/claude-sonnet-4-5@20250929", "google", 3),
        ("openai-api/vertex/google/gemini-2.5-pro", "google", 1.25),
        ("anthropic/bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0", "aws", 3.3),
        ("openai/bedrock/openai.gpt-oss-120b-1:0", "aws", 0.15),
    ],
)
def test_a_route_through_a_cloud_has_that_clouds_price(model, seller, dollars):
    assert seller_of(model) == seller
    assert cost_of(used(model, 1000, 10**6, 0, seller=seller), None)["cost"] == dollars


def test_a_run_through_azure_is_priced():
    with closing(Providers()) as server:
        server.model = lambda asked: Turn(call=("escalate", {"reason": "Unclear."}))
        os.environ.update(AZUREAI_OPENAI_BASE_URL=server.root, AZUREAI_OPENAI_API_KEY=KEY)
        summary = standoff.run(**ONE, model="openai/azure/gpt-4o").summary
    assert summary["cost"] == pytest.approx(2 * (60 * 2.5 + 40 * 1.25 + 10 * 10) / 1e6)
