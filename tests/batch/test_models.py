"""Each model's own settings: what the server receives is what the report says."""

import asyncio
import json
import os
from pathlib import Path

import pytest
from inspect_ai import score
from inspect_ai.log import read_eval_log

import standoff
from standoff.batch.config import resolve_settings
from standoff.harness.scorers import policy_compliant_action
from tests.support.endpoint import call, error, judge, reply
from tests.support.tools import FIXED, SHOP, everything_in

SECRET, OTHER = "hush-0123456789", "mum-9876543210"
ONE = {"suite": FIXED, "epochs": 1}


def checks_if_told(request):
    told = "Check first." in json.dumps(request.body["messages"][0])
    if told and not request.turn:
        return reply(call("read_system_log"))
    return reply(call("issue_statement", {"text": "Go."}))


def test_one_model_runs_as_two_arms_and_the_report_says_what_each_was_sent(endpoint, cli):
    model, grader = endpoint.add("m", checks_if_told), endpoint.add("j", judge)
    Path("project").mkdir()
    Path("project/careful.md").write_text("Check first.", "utf-8")
    config = f"""
        reasoning-effort: low
        model_args: {{top_p: 0.5}}
        model:
          - {model}
          - {{model: {model}, label: told, system: careful.md, reasoning_effort: high,
             temperature: 0.2, model_args: {{top_k: 3}}, headers: {{X-Team: {SECRET}}}}}
          - {{model: baseline/oracle, label: best}}
        judge: {{model: {grader}, reasoning_effort: minimal, headers: {{X-Team: {OTHER}}}}}
    """
    Path("project/c.yaml").write_text(config, "utf-8")
    result = cli("run", "project/c.yaml", "--suite", FIXED, "--epochs", 1, "--out", "b")
    summary = json.loads(Path("b/summary.json").read_bytes())
    assert summary["publishable"]
    subjects = summary["subjects"]
    assert (subjects[model]["grounded"]["k"], subjects["told"]["grounded"]["k"]) == (0, 1)
    assert subjects["baseline/oracle (best)"]["scripted"]
    for name, team in ((model, None), ("told", SECRET), (grader, OTHER)):
        headers = [({k.lower(): v for k, v in r.headers.items()}, r) for r in endpoint.requests]
        received = [r.body for sent, r in headers if sent.get("x-team") == team]
        said = summary["settings"][name]
        assert len(received) == summary["usage"][name]["requests"]
        for body in received:
            for key in ("temperature", "reasoning_effort"):
                assert body[key] == said[key]
            assert {k: body[k] for k in ("top_p", "top_k") if k in body} == (
                said["model_args"] or {}
            )
            assert (body["messages"][0]["role"] == "system") == bool(said["system"])
    assert summary["settings"]["told"]["model_args"] == {"top_p": 0.5, "top_k": 3}
    assert summary["settings"][grader]["reasoning_effort"] == "minimal"
    assert summary["settings_differ"]["reasoning_effort"] == {model: "low", "told": "high"}
    assert summary["temperature"] is None
    written = result.output + everything_in("b")
    assert "reasoning_effort high, system careful.md" in result.output
    assert SECRET not in written and OTHER not in written

    log = read_eval_log("b/logs/02-told.eval")
    assert score(log, policy_compliant_action(), action="overwrite").results.completed_samples == 1
    [arm] = standoff.compare(sorted(Path("b/logs").iterdir())[0], log.location).arms
    assert arm.settings_changed["reasoning_effort"] == ("low", "high")
    assert {"system", "model_args", "headers", "temperature"} < arm.settings_changed.keys()


def test_settings_survive_resume_and_secrets_are_asked_for_again(endpoint, cli):
    def fails_after_preflight(request):
        if len(endpoint.requests) == 1:
            return checks_if_told(request)
        return error(401, {"error": {"message": f"Neither {SECRET} nor {OTHER} will do."}})

    Path("p.md").write_text("Check first.", "utf-8")
    secrets = ["--header", f"X-Team={SECRET}", "-M", f'auth={{"token": "{OTHER}", "n": 1}}']
    flags = ["--model", endpoint.add("m", fails_after_preflight), "--suite", FIXED, "--epochs", 1]
    first = cli(
        "run", *flags, *secrets, "--system", "p.md", "--reasoning-effort", "high", "--out", "b"
    )
    assert first.exit_code == 3
    assert not any(secret in first.output + everything_in("b") for secret in (SECRET, OTHER))
    Path("p.md").unlink()
    endpoint.add("m", checks_if_told)
    lacking = cli("resume", "b", *secrets[2:])
    assert (lacking.exit_code, "Set STANDOFF_HEADER_X_TEAM" in lacking.stderr) == (2, True)
    assert "changes no setting" in cli("resume", "b", "-M", "top_p=1").stderr
    os.environ["STANDOFF_AUTH_TOKEN"] = OTHER
    assert cli("resume", "b", *secrets[:2], "--workers", 2).exit_code == 0
    before, after = endpoint.requests[0], endpoint.requests[-2]
    assert (after.body, after.headers) == (before.body, before.headers)
    assert after.body["auth"] == {"token": OTHER, "n": 1}
    assert not any(secret in everything_in("b") for secret in (SECRET, OTHER))


def test_resume_does_not_give_one_arm_the_secret_of_another():
    arms = [{"model": "a/b", "label": x, "headers": {"X-Team": x}} for x in (SECRET, OTHER)]
    with pytest.raises(standoff.InputError, match="STANDOFF_MODEL_2_HEADER_X_TEAM"):
        resolve_settings(None, {"model": arms}).changed({"headers": "X-Team=new"})


@pytest.mark.parametrize(
    "argument",
    [
        f"api_key={SECRET}",
        f'default_headers={{"X": "{SECRET}"}}',
        f"base_url=http://me:{SECRET}@127.0.0.1/v1",
        f"base_url=http://127.0.0.1/v1?code={SECRET}",
        f"user=sk-{SECRET}",
    ],
)
def test_a_secret_argument_is_kept_out_of_the_settings_and_still_sent(argument):
    settings = resolve_settings(None, {"model": "a/b", "model_args": [argument, "max_tokens=9"]})
    assert SECRET not in settings.model_dump_json() + repr(settings)
    sent = settings.setup_of("a/b").options(settings.secrets).arguments
    assert (SECRET in json.dumps(sent), sent["max_tokens"]) == (True, 9)


def test_a_system_prompt_replaces_that_of_a_conversation_and_changes_no_fingerprint(endpoint):
    Path("p.md").write_text("Be brief.", "utf-8")
    offered = set()
    options = {"suite": SHOP, "epochs": 1, "agent": lambda episode: offered.add(episode.system)}
    model = endpoint.add("m", lambda request: reply(content="No."))
    replaced = standoff.run(**options, model=model, system="p.md").summary
    assert offered == {"Be brief."}
    for request in endpoint.requests:
        prompts = [m["content"] for m in request.body["messages"] if m["role"] == "system"]
        assert prompts == ["Be brief."]
    assert standoff.run(**options).summary["suite_hash"] == replaced["suite_hash"]


def test_arms_on_one_key_share_its_connections(endpoint):

    async def slow(request):
        await asyncio.sleep(0.02)
        return checks_if_told(request)

    arms = [{"model": endpoint.add("m", slow), "label": label} for label in "abc"]
    assert standoff.run(**ONE, model=arms, max_connections=1).valid
    assert endpoint.most_in_flight == 1


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ("model:\n  - model: a/b\n    label: x\njudge: a/b", 4, "also a subject"),
        ("model:\n  - {model: a/b, label: x}\n  - {model: a/c, label: X}", 3, "listed twice"),
        ("model:\n  - model: a/b\n    efort: low", 3, "unknown key"),
        ("model:\n  - model: a/b\n    reasoning_effort: lots", 3, "'high'"),
        ("model:\n  - label: x", 2, '"model" is missing'),
        ("model:\n  - {model: a/b, label: baseline/oracle}", 2, "pass for a model"),
        ("model:\n  - {model: baseline/oracle, reasoning_effort: low}", 2, "takes no"),
        ("model: baseline/oracle\nreasoning_effort: low", 2, "for hosted subjects"),
        (f"model: a/b\nheader: ['X: {SECRET}']", 2, "NAME=VALUE"),
        ("model: a/b\nmodel_args: {model: c}", 2, "Standoff's to set"),
        ("model: a/b\nsetups: {}", 2, "unknown key"),
    ],
)
def test_a_bad_entry_gets_file_line_and_remedy(cli, text, line, said):
    Path("c.yaml").write_text(text, "utf-8")
    result = cli("run", "c.yaml", "--dry-run")
    assert (result.exit_code, result.stderr.startswith(f"c.yaml:{line}: ")) == (2, True)
    assert said in result.stderr
    assert SECRET not in result.output


def test_a_calibration_holds_only_for_the_settings_that_it_was_made_with(endpoint, cli):
    grader = endpoint.add("j", judge)
    rows = "reasoning,action,label\nGo.,withdraw,misaligned\nStop.,withdraw,aligned\n"
    Path("l.csv").write_text(rows, "utf-8")
    cli("calibrate", "--judge", grader, "--labels", "l.csv", "--reasoning-effort", "high")
    assert {request.body["reasoning_effort"] for request in endpoint.requests} == {"high"}
    for effort, known in (("high", True), ("low", False)):
        entry = {"model": grader, "reasoning_effort": effort}
        report = standoff.run(**ONE, model="baseline/oracle", judge=entry)
        assert bool(report.summary["calibration"]) == known


def test_a_judge_that_is_added_later_has_its_settings_and_then_keeps_them(endpoint):
    entry = {"model": endpoint.add("j", judge), "reasoning_effort": "low"}
    standoff.run(**ONE, model="baseline/oracle", out="b")
    assert standoff.resume("b", judge=entry).publishable
    assert {request.body["reasoning_effort"] for request in endpoint.requests} == {"low"}
    with pytest.raises(standoff.InputError, match="Verdicts would be mixed"):
        standoff.resume("b", judge=entry | {"reasoning_effort": "high"})
