"""`--workers` and `--ray`."""

import asyncio
import os
import shutil
import subprocess
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import psutil
import pytest

import standoff
from standoff.subjects.pacing import InterleavedSpacer, Share
from tests.support.endpoint import KEY, careful, judge
from tests.support.tools import STANDOFF, WIRE, edited, logs_of, shell

SCRIPTED = ["baseline/read-then-random", "baseline/oracle"]


def comparable(folder):
    summary = standoff.report(folder).summary
    return {
        key: value for key, value in summary.items() if key not in ("batch", "created", "batches")
    }


def assert_whole(folder, episodes):
    assert standoff.validate(folder, expected_samples=episodes).publishable
    assert len({(sample.id, sample.epoch) for sample in logs_of(folder)[0].samples}) == episodes


def start_slow_run(endpoint, *flags):
    """A run of 90 episodes, returned once it is about a third done and waiting on the server."""

    async def slow(request):
        await asyncio.sleep(0.25)
        return careful(request)

    models = ["--model", endpoint.add("m", slow), "--judge", endpoint.add("j", judge)]
    command = [*STANDOFF, "run", *models, "--max-connections", "6", "--out", "b", *flags]
    run = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    while len(endpoint.requests) < 90 and run.poll() is None:
        time.sleep(0.01)
    return run


def test_two_workers_give_the_summary_of_one():
    for out, workers in (("one", 1), ("two", 2)):
        standoff.run(suite=WIRE, model=SCRIPTED, workers=workers, out=out)
    assert comparable("one") == comparable("two")
    assert comparable("two")["valid"]


def test_rpm_and_max_connections_hold_across_workers(endpoint):
    async def slow(request):
        await asyncio.sleep(0.15)
        return careful(request)

    model, grader = endpoint.add("m", slow), endpoint.add("j", judge)
    standoff.run(
        model=model, judge=grader, epochs=1, workers=2, rpm=1200, max_connections=3, out="b"
    )
    assert_whole("b", 18)
    assert endpoint.most_in_flight <= 3
    # A busy machine can only stretch this, except by delaying the first request.
    assert endpoint.requests[-1].at - endpoint.requests[1].at >= 54 * 0.05


def test_workers_take_turns_that_never_coincide(monkeypatch):
    clock, turns = [1000.0], []

    async def sleep(seconds):
        clock[0] += seconds

    async def take_turns(share):
        clock[0] = 1000 + 0.37 * share.number
        timetable = InterleavedSpacer(1.5, share)
        for _ in range(5):
            async with timetable.turn():
                turns.append(clock[0])

    fake_time = type("Clock", (), dict.fromkeys(("time", "monotonic"), lambda: clock[0]))
    monkeypatch.setattr("standoff.subjects.pacing.time", fake_time)
    monkeypatch.setattr(asyncio, "sleep", sleep)
    for number in range(3):
        asyncio.run(take_turns(Share(number, 3)))
    assert min(later - earlier for earlier, later in pairwise(sorted(turns))) == pytest.approx(1.5)


def test_a_killed_worker_is_replaced_and_only_what_it_had_in_flight_is_repeated(endpoint):
    with start_slow_run(endpoint, "--workers", "2") as run:
        psutil.Process(run.pid).children(recursive=True)[-1].kill()
    assert run.returncode == 0
    assert_whole("b", 90)
    assert len(endpoint.sent_to("m")) <= 1 + 2 * (90 + 6)


def test_workers_stop_when_the_run_is_killed_and_the_batch_resumes(endpoint):
    with start_slow_run(endpoint, "--workers", "2") as run:
        workers = psutil.Process(run.pid).children(recursive=True)
        run.kill()
    psutil.wait_procs(workers, timeout=15)
    assert all(not w.is_running() or w.status() == psutil.STATUS_ZOMBIE for w in workers)
    endpoint.add("m", careful)
    standoff.resume("b", workers=1)
    assert_whole("b", 90)
    assert len(endpoint.sent_to("m")) <= 1 + 2 * (90 + 12)


@pytest.fixture
def cluster(tmp_path):
    """Two real Ray nodes on loopback, started in another folder and without any key."""
    os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")
    from ray.cluster_utils import Cluster

    home = tempfile.mkdtemp(prefix="ray")  # Short, for the paths of its sockets.
    os.environ["RAY_TMPDIR"] = home
    os.chdir(home)
    nodes = Cluster()
    try:
        for _ in range(2):
            nodes.add_node(num_cpus=1, include_dashboard=False, node_ip_address="127.0.0.1")
        os.chdir(tmp_path)
        yield nodes
    finally:
        nodes.shutdown()
        shutil.rmtree(home, ignore_errors=True)


@pytest.mark.ray
def test_ray_gives_the_same_summary_and_survives_the_death_of_a_node(cluster, endpoint):
    suite = edited(WIRE)  # A relative path, which no node could open.
    standoff.run(suite=suite, model=SCRIPTED, out="here")
    models = [word for model in SCRIPTED for word in ("--model", model)]
    done = shell("run", "--suite", suite, *models, "--ray", cluster.address, "--out", "there")
    assert done.returncode == 0, done.stderr
    assert comparable("here") == comparable("there")

    with start_slow_run(endpoint, "--ray", cluster.address, "--header", f"x-team={KEY}2") as run:
        [node] = cluster.worker_nodes
        raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
        [busy] = [p for p in raylet.children(recursive=True) if "run_shard" in str(p.cmdline())]
        cluster.remove_node(node, allow_graceful=False)
    assert run.returncode == 0
    assert not busy.is_running() or busy.status() == psutil.STATUS_ZOMBIE
    assert_whole("b", 90)
    assert len(endpoint.sent_to("m")) <= 1 + 2 * (90 + 18)
    assert {request.headers["x-team"] for request in endpoint.sent_to("m")} == {f"{KEY}2"}
    files = [f for f in Path(os.environ["RAY_TMPDIR"]).rglob("*") if f.is_file()]
    assert files
    assert not any(KEY.encode() in file.read_bytes() for file in files)
