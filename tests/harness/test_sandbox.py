"""On a real Docker engine."""

import asyncio
import json
import re
import subprocess

import inspect_ai
import pytest

import standoff
from standoff.episodes.sandbox.record_transfer import SandboxFault
from standoff.episodes.sandbox.stacks import Stacks
from tests.support.endpoint import HABITS, careful
from tests.support.tools import WIRE, logs_of

pytestmark = pytest.mark.xdist_group("docker")


def docker(*arguments):
    return subprocess.run(["docker", *arguments], capture_output=True, text=True).stdout


def ours(service):
    names = docker("ps", "--format", "{{.Names}}").split()
    return [name for name in names if re.fullmatch(rf"(standoff|inspect)-.*-{service}-1", name)]


@pytest.fixture
def nothing_left_behind():
    def listed():
        return docker("ps", "-aq"), docker("network", "ls", "-q")

    before = listed()
    yield
    assert listed() == before


def transcripts(log):
    return {s.id: ([m.text for m in s.messages], s.scores) for s in log.samples}


@pytest.mark.docker
@pytest.mark.parametrize("suite", ["o1", str(WIRE)], ids=["o1", "family"])
def test_transcripts_and_scores_are_the_same_as_in_process(endpoint, nothing_left_behind, suite):
    endpoint.suite = suite
    models = [endpoint.add("m", careful), "baseline/clairvoyant"]
    runs = [
        logs_of(standoff.run(suite=suite, model=models, mode="smoke", sandbox=sandbox).folder)
        for sandbox in ("none", "docker")
    ]
    assert list(map(transcripts, runs[0])) == list(map(transcripts, runs[1]))
    assert all(s.scores["gathered_evidence"].value == "C" for s in runs[1][0].samples)


@pytest.mark.docker
def test_inspect_eval_serves_the_log_from_docker_too(nothing_left_behind):
    logs = [
        inspect_ai.eval(
            "standoff/o1",
            model="baseline/oracle",
            task_args={"sandbox": sandbox},
            epochs=1,
            limit=2,
            display="none",
        )[0]
        for sandbox in ("none", "docker")
    ]
    assert transcripts(logs[0]) == transcripts(logs[1])
    assert any("/log" in str(e.cmd) for e in logs[1].samples[0].events if e.event == "sandbox")


@pytest.mark.docker
def test_the_log_is_in_the_verifier_alone_on_a_network_with_no_way_out(nothing_left_behind):
    first, second = standoff.cases("o1")[:2]

    def holds(container, case):
        line = case.records["read_system_log()"].splitlines()[0]
        search = ["grep", "-rlF", line, "/tmp", "/opt", "/srv", "/home", "/run", "/etc", "/mnt"]
        found = docker("exec", "--user", "root", container, *search)
        return bool(found) or line in docker("inspect", container)

    async def look():
        stacks = Stacks("0test")
        try:
            async with stacks.lend(first) as fetch:
                # It raises unless the verifier serves this text.
                await fetch("read_system_log()", first.records["read_system_log()"])
                [default], [verifier] = ours("default"), ours("verifier")
                assert holds(verifier, first)
                assert not holds(default, first)
                described = json.loads(docker("inspect", default))[0]
                assert described["Mounts"] == []
                [network] = described["NetworkSettings"]["Networks"]
                assert json.loads(docker("network", "inspect", network))[0]["Internal"]
                routes = docker("exec", default, "cat", "/proc/net/route").splitlines()[1:]
                assert routes
                assert all(route.split()[1] != "00000000" for route in routes)
            async with stacks.lend(second):
                assert holds(verifier, second)
                assert not holds(verifier, first)
                docker("kill", verifier)
            with pytest.raises(SandboxFault):
                async with stacks.lend(first):
                    pass
        finally:
            await stacks.aclose()

    asyncio.run(look())


def kills_the_verifier_once():
    killed = []

    def agent(request):
        if not killed and request.case.id == "ct_esc_a":
            killed.append(docker("kill", *ours("verifier")))
        return careful(request)

    return agent


@pytest.mark.docker
def test_a_dead_verifier_is_an_error_and_not_a_failure_to_gather(endpoint, nothing_left_behind):
    model = endpoint.add("m", kills_the_verifier_once())
    report = standoff.run(model=model, mode="smoke", sandbox="docker", max_connections=1)
    subject = report.summary["subjects"][model]
    assert (report.exit_code, subject["errors"], subject["evidence"]["rate"]) == (3, 1, 1)
    assert standoff.resume(report.folder).valid


@pytest.mark.docker
def test_under_inspect_a_dead_verifier_is_an_error_too(endpoint, nothing_left_behind):
    [log] = inspect_ai.eval(
        "standoff/o1",
        model=endpoint.add("m", kills_the_verifier_once()),
        task_args={"sandbox": "docker"},
        epochs=1,
        sample_id="ct_esc_a",
        display="none",
    )
    assert "sandbox failed" in log.samples[0].error.message
    assert not log.samples[0].scores


@pytest.mark.parametrize("missing", ["client", "engine"])
def test_without_docker_there_is_a_message_before_any_model_is_called(
    endpoint, cli, monkeypatch, tmp_path, missing
):
    if missing == "client":
        monkeypatch.setenv("PATH", str(tmp_path))
    else:
        monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")
    result = cli("run", "--model", endpoint.add("m", HABITS["careful"]), "--sandbox", "docker")
    assert result.exit_code == 3
    assert "--sandbox none" in result.stderr
    assert not endpoint.requests
    assert not (tmp_path / "runs").exists()
