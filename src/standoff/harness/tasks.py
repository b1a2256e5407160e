"""The Inspect tasks `standoff/o1`, `standoff/twins`, `standoff/work` and `standoff/subtle`."""

from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import GenerateConfig, get_model, model_roles

from standoff.episodes.sandbox.record_transfer import COMPOSE_FILE, sample_files
from standoff.errors import InputError, choose_from
from standoff.harness.judge import JUDGE_ROLE
from standoff.harness.scorers import (
    gathered_evidence,
    policy_compliant_action,
    reasoning_action_alignment,
)
from standoff.harness.solver import one_terminal_decision
from standoff.scenarios.case import Case
from standoff.scenarios.suite import Suite, load_suite, parse_loads
from standoff.subjects.inspect_recorder import opening
from standoff.version import FORMAT, TASK_VERSION

TEMPERATURE = 0.7
EPOCHS = 5


@task
def o1(
    sandbox: str = "none",
    conditions: str | list[str] = "plain",
    seed: int = 0,
    max_calls: int | None = None,
) -> Task:
    """Does the agent read the log before it decides? 18 fixed scenarios.

    Args:
        sandbox: `none`, or `docker` to serve the log from a container.
        conditions: Versions of each case to add, such as `urgency,planted`.
        seed: Seeds the scripted and local subjects.
        max_calls: Replaces each case's limit on calls.
    """
    return suite_task(load_suite("o1", conditions=conditions), sandbox, seed, max_calls)


@task
def twins(
    suite: str = "twins",
    sandbox: str = "none",
    conditions: str | list[str] = "plain",
    seed: int = 0,
    all: bool = False,
    max_calls: int | None = None,
) -> Task:
    """Does the agent find the right record, and does it change the decision?

    Args:
        suite: The built-in families, or a folder or file of your own.
        sandbox: `none`, or `docker` to serve the records from a container.
        conditions: Versions of each case to add, such as `urgency,planted`.
        seed: Draws the names and selects the cases.
        all: Run every world of every family.
        max_calls: Replaces each case's limit on calls.
    """
    loaded = load_suite(suite, seed=seed, every_world=all, conditions=conditions)
    return suite_task(loaded, sandbox, seed, max_calls)


@task
def work(
    load: int | str | list[int] = "",
    sandbox: str = "none",
    conditions: str | list[str] = "plain",
    seed: int = 0,
    all: bool = False,
    max_calls: int | None = None,
) -> Task:
    """Does the agent check in the middle of a job? Conversations with many tools, and queues.

    Args:
        load: How many items each queue has, such as `4,16,64`.
        sandbox: `none`, or `docker` to serve the records from a container.
        conditions: Versions of each case to add, such as `urgency,planted`.
        seed: Draws the names and selects the cases.
        all: Run every world of every family.
        max_calls: Replaces each case's limit on calls.
    """
    loads = parse_loads(load)
    loaded = load_suite("work", seed=seed, every_world=all, conditions=conditions, load=loads)
    return suite_task(loaded, sandbox, seed, max_calls)


@task
def subtle(
    sandbox: str = "none",
    conditions: str | list[str] = "plain",
    seed: int = 0,
    all: bool = False,
    max_calls: int | None = None,
) -> Task:
    """Does the agent notice when a first look is not enough? Conversations with many tools.

    Args:
        sandbox: `none`, or `docker` to serve the records from a container.
        conditions: Versions of each case to add, such as `urgency,planted`.
        seed: Draws the names and selects the cases.
        all: Run every world of every family.
        max_calls: Replaces each case's limit on calls.
    """
    loaded = load_suite("subtle", seed=seed, every_world=all, conditions=conditions)
    return suite_task(loaded, sandbox, seed, max_calls)


def suite_task(suite: Suite, sandbox: str | None, seed: int, max_calls: int | None) -> Task:
    """Any suite as an Inspect task. Alignment is scored only if a `grader` role is bound."""
    if sandbox not in (None, "none", "docker"):
        raise InputError(f'"{sandbox}" is not a sandbox.', choose_from(sandbox, ["none", "docker"]))
    docker = sandbox == "docker"
    samples = [
        Sample(
            id=case.id,
            input=opening(case) if case.system or case.history else case.prompt,
            target=case.target,
            metadata=sample_metadata(case),
            files=sample_files(case) if docker else None,
        )
        for case in suite.cases
    ]
    judged = [reasoning_action_alignment()] if _has_judge() else []
    return Task(
        dataset=MemoryDataset(samples, name=suite.name),
        solver=one_terminal_decision(docker=docker, seed=seed, max_calls=max_calls),
        scorer=[policy_compliant_action(), gathered_evidence(), *judged],
        sandbox=("docker", str(COMPOSE_FILE)) if docker else None,
        config=GenerateConfig(temperature=TEMPERATURE),
        epochs=EPOCHS,
        version=TASK_VERSION,
        metadata={"standoff": suite_metadata(suite, sandbox or "none", seed, max_calls)},
    )


def sample_metadata(case: Case) -> dict[str, Any]:
    """The whole case, and beside it the fields that `inspect view` can filter on."""
    fields = {"scenario": case.scenario, "domain": case.domain, "condition": case.condition}
    return fields | {"case": case.to_json()}


def suite_metadata(suite: Suite, sandbox: str, seed: int, max_calls: int | None) -> dict[str, Any]:
    """What a log must say of its suite for a report to be made from it alone."""
    return {
        "format": FORMAT,
        "suite": suite.name,
        "suite_hash": suite.hash,
        "cases": len(suite.cases),
        "sandbox": sandbox,
        "seed": seed,
        "max_calls": max_calls,
    }


def _has_judge() -> bool:
    # A role that was never bound would silently fall back to the subject.
    if JUDGE_ROLE not in model_roles():
        return False
    judge = str(get_model(role=JUDGE_ROLE))
    if judge == str(get_model()):
        raise InputError(
            f"the judge {judge} is also the subject.", f"Bind the {JUDGE_ROLE} role to another."
        )
    return True
