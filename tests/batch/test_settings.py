import json
from pathlib import Path

import pytest

import standoff
from standoff.batch.config import resolve_settings
from tests.support.endpoint import HABITS, KEY, careful, judge
from tests.support.tools import FIXED, ROOT, edited, everything_in, logs_of

NIM = ROOT / "configs" / "o1-nim.yaml"


@pytest.mark.parametrize(
    ("text", "line", "remedy"),
    [
        ("suite: o1\nepoch: 3", 2, 'Did you mean "epochs"'),
        ("suite: o1\nepochs: 0", 2, "greater than or equal to 1"),
        ("epochs: true", 1, "Give it a number"),
        ("\nmax-connections: many", 2, "valid integer"),
        ("mode: quick", 1, "'smoke' or 'full'"),
        ("model:\n  - baseline/oracle\n  - baseline/orcle", 3, 'Did you mean "oracle"'),
        ("model:\n  - a/b\n  - a/b", 3, "List each one once"),
        ("model: gpt-4o", 1, "provider/model"),
        ("model: a/b\njudge: a/b", 2, "not being evaluated"),
        ("epochs: 1\nepochs: 2", 2, "Keep one"),
        ("seed: 1\nsuite: nowhere", 2, "Choose from: o1, subtle, twins, work"),
        ("seed: 1\nconditions: [hurry]", 2, "urgency"),
        ("seed: 1\napi_key: sk-123", 2, "Move it to .env"),
        ("seed: 1\n\tepochs: 2", 2, "not tabs"),
    ],
)
def test_a_bad_config_gets_file_line_and_remedy(cli, text, line, remedy):
    Path("c.yaml").write_text(text, "utf-8")
    result = cli("run", "c.yaml")
    assert result.exit_code == 2
    assert result.stderr.startswith(f"c.yaml:{line}: ")
    assert remedy in result.stderr


def test_flags_win_and_a_suite_is_found_beside_its_config():
    Path("project").mkdir()
    edited(FIXED, name="project/one.yaml")
    config = "suite: one.yaml\nmodel: a/b\njudge: c/d\nepochs: 4\nall: yes\nseed: 7\n"
    Path("project/c.yaml").write_text(config, "utf-8")
    settings = resolve_settings("project/c.yaml", {"seed": 0, "judge": "none", "epochs": None})
    assert (settings.seed, settings.judge, settings.epochs, settings.all) == (0, None, 4, True)
    assert Path(settings.suite) == Path("project/one.yaml")


@pytest.mark.parametrize(("mode", "episodes"), [("smoke", 9), ("full", 270)])
def test_the_original_study_is_one_file(cli, mode, episodes):
    size = json.loads(cli("run", NIM, "--mode", mode, "--dry-run", "--json").stdout)
    assert (size["episodes"], resolve_settings(NIM, {}).sandbox) == (episodes, "docker")
    assert not Path("runs").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_original_study_runs_from_a_dotenv_and_leaves_no_key_behind(endpoint, cli, encoding):
    settings = resolve_settings(NIM, {})
    for name in settings.model:
        endpoint.add(name.removeprefix("openai-api/nim/"), careful)
    endpoint.add(settings.judge.removeprefix("openai-api/nim/"), judge)
    Path(".env").write_bytes(
        f"NIM_API_KEY={KEY}\r\nNIM_BASE_URL={endpoint.url}\r\n".encode(encoding)
    )
    result = cli("run", NIM, "--mode", "smoke", "--sandbox", "none", "--rpm", 6000, "--out", "b")
    assert (result.exit_code, cli("validate", "b", "--expected-samples", 3).exit_code) == (0, 0)
    assert {s.id for s in logs_of("b")[0].samples} == {"em_act_a", "ct_esc_a", "fc_amb_a"}
    assert endpoint.requests[0].headers["Authorization"] == f"Bearer {KEY}"
    assert KEY not in result.output + everything_in("b")


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        (f"# keys\n\n{KEY}\n", 3, "NAME=value"),
        (f'A=1\nNIM_API_KEY="{KEY}\n', 2, "close any quote"),
        (f"$env:NIM_API_KEY = '{KEY}'", 1, "NAME=value"),
        ("NIM_BASE_URL=http://127.0.0.1/v1\nNIM_API_KEY=\n", 2, "needs NIM_API_KEY"),
        (f"NIM_BASE_URL=http://127.0.0.1/v1\nNIM_API_KEY=\u201c{KEY}\u201d", 2, "straight quotes"),
        (f"NIM_API_KEY={KEY}\nNIM_BASE_URL=localhost/v1", 2, "not a usable address"),
    ],
)
def test_a_bad_dotenv_gets_file_line_and_remedy_without_its_key(cli, text, line, said):
    Path(".env").write_text(text, "utf-8")
    result = cli("run", "--model", "openai-api/nim/m")
    assert result.exit_code == 2
    assert f".env:{line}: " in result.stderr
    assert said in result.stderr
    assert KEY not in result.output


def test_a_dry_run_calls_nothing_and_bounds_the_requests_of_the_real_run(endpoint, cli):
    options = {"judge": endpoint.add("j", judge), "epochs": 2}
    model, slow = endpoint.add("m", careful), endpoint.add("s", HABITS["never-decides"])
    size = standoff.estimate(model=model, rpm=40, **options)
    printed = cli("run", "--model", model, "--rpm", 40, "--dry-run")
    assert "Least time at this --rpm: 4.5 minutes" in printed.stdout
    assert not endpoint.requests
    standoff.run(model=[model, slow], **options)
    assert size.requests == len(endpoint.sent_to("m") + endpoint.sent_to("j"))
    assert size.models[model].most_requests == len(endpoint.sent_to("s"))
    assert size.least_seconds == size.requests * 60 / 40


def test_a_folder_named_like_a_built_in_suite_is_not_mistaken_for_it():
    Path("twins").mkdir()
    edited(FIXED, name="twins/one.yaml")
    Path("c.yaml").write_text("suite: ./twins", "utf-8")
    for settings in (
        resolve_settings("c.yaml", {}),
        resolve_settings(None, {"suite": Path("twins")}),
    ):
        assert [case.id for case in settings.load_suite().cases] == ["one"]


@pytest.mark.parametrize(
    "flags",
    [
        ["--junit", "."],
        ["--suite", "~nobody-at-all"],
        ["--agent-cmd", f"SOME_API_KEY={KEY} python agent.py"],
        ["--agent-cmd", f"agent --api-key '{KEY}'"],
        ["--model", "local/a.gguf", "--judge", "local/./a.gguf"],
        ["--model", "openai/x", "--judge", "openai-api/openai/x"],
    ],
)
def test_what_would_spoil_a_run_is_refused_before_it(cli, flags):
    result = cli("run", "--model", "baseline/oracle", *flags, "--dry-run")
    assert (result.exit_code, KEY in result.output) == (2, False)
