"""`--dry-run`: what a run would take, worked out without calling anything."""

import json
from collections import Counter
from dataclasses import asdict, dataclass

from standoff.batch.settings import Settings
from standoff.episodes.tools import definition
from standoff.scenarios.case import Case
from standoff.scenarios.conversations.conversation import Conversation
from standoff.scenarios.suite import Suite
from standoff.subjects.names import account_of, is_remote, provider_of

CHARACTERS_PER_TOKEN = 4
TOKENS_PER_REPLY = 100
TOKENS_PER_JUDGE_PROMPT = 350


@dataclass(frozen=True)
class ModelEstimate:
    """One model's share. `requests` assume that a subject reads just what it needs."""

    requests: int
    most_requests: int
    input_tokens: int
    output_tokens: int


@dataclass(frozen=True)
class Estimate:
    """The size of a run, preflight included. Baselines call nothing, so are not in `models`."""

    episodes: int
    requests: int
    most_requests: int
    input_tokens: int
    output_tokens: int
    least_seconds: float | None
    """How long `requests` take at `--rpm` on the busiest key; None without `--rpm`."""
    models: dict[str, ModelEstimate]


def estimate(settings: Settings, suite: Suite) -> Estimate:
    """Estimate a run. Hidden reasoning can multiply the output tokens many times."""
    cases, epochs = suite.cases, settings.epochs
    episodes = len(cases) * epochs * len(settings.subjects)
    requests = 1 + epochs * sum(
        len(case.needs) + max(len(case.calls), 1) + _replies(case) for case in cases
    )
    subject = ModelEstimate(
        requests=requests,
        most_requests=1 + epochs * sum(case.turns + _replies(case) for case in cases),
        input_tokens=epochs * sum(map(_input_tokens, cases)),
        output_tokens=requests * TOKENS_PER_REPLY,
    )
    models = {name: subject for name in settings.model if provider_of(name) != "baseline"}
    if settings.judge:
        verdicts = episodes + 1
        models[settings.judge] = ModelEstimate(
            verdicts, verdicts, verdicts * TOKENS_PER_JUDGE_PROMPT, verdicts * TOKENS_PER_REPLY
        )
    by_key: Counter[str] = Counter()
    for name in filter(is_remote, models):
        by_key[account_of(name)] += models[name].requests
    busiest = max(by_key.values(), default=0)
    totals = {key: sum(asdict(m)[key] for m in models.values()) for key in asdict(subject)}
    seconds = 60 * busiest / settings.rpm if settings.rpm else None
    return Estimate(episodes=episodes, **totals, least_seconds=seconds, models=models)


def _replies(case: Case) -> int:
    return len(case.user) if isinstance(case, Conversation) else 0


def _input_tokens(case: Case) -> int:
    tools = [definition(tool) for tool in case.tools]
    context = len(json.dumps([case.system, case.history, case.user, tools]))
    total = context
    for group in case.needs:
        context += len(case.records.get(group[0], ""))
        total += context
    return (total + context * _replies(case)) // CHARACTERS_PER_TOKEN
