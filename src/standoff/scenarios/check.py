"""`standoff check`: every fault of a suite, and what an author should know of each scenario."""

import math
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from standoff.errors import InputError
from standoff.scenarios import lint
from standoff.scenarios.case import Case, describe_needs
from standoff.scenarios.conversations import lint as conversation_lint
from standoff.scenarios.conversations.case import Cases
from standoff.scenarios.conversations.scenario import ConversationScenario
from standoff.scenarios.decisions.family import Family
from standoff.scenarios.decisions.worlds import FamilyWorlds
from standoff.scenarios.scenario import MAX_WORLDS
from standoff.scenarios.selection import select
from standoff.scenarios.suite import errors_of, read_scenarios, reveals_of, worlds_of


@dataclass(frozen=True)
class Remark:
    """An error or a warning."""

    file: str
    line: int | None
    message: str
    remedy: str


@dataclass(frozen=True)
class TableRow:
    """One rule, as a domain expert reads it."""

    when: str
    decide: str
    because: str
    worlds: int


@dataclass
class ScenarioCheck:
    """What `check` found in one file."""

    id: str
    errors: list[Remark] = field(default_factory=list)
    warnings: list[Remark] = field(default_factory=list)
    worlds: int = 0
    twin_pairs: int = 0
    cases: int = 0
    """How many cases a run uses at seed 0."""
    best_without_looking: float | None = None
    """The best accuracy over all worlds for an agent that sees only the prompt."""
    needs: dict[str, int] = field(default_factory=dict)
    """How many worlds have each set of needs."""
    reveals: dict[str, list[str]] = field(default_factory=dict)
    table: list[TableRow] = field(default_factory=list)


@dataclass(frozen=True)
class SuiteCheck:
    """What `check` found in a suite."""

    scenarios: list[ScenarioCheck]

    @property
    def ok(self) -> bool:
        """Whether the suite can be run. Warnings do not count against it."""
        return not any(scenario.errors for scenario in self.scenarios)

    def to_json(self) -> dict[str, Any]:
        """What `standoff check --json` prints."""
        return {"ok": self.ok, **asdict(self)}


def check_suite(suite: str | Path) -> SuiteCheck:
    """Check each file, going on past the bad ones."""
    return SuiteCheck([_check(*found) for found in read_scenarios(suite).items()])


def _check(name: str, scenario: Case | Family | ConversationScenario | InputError) -> ScenarioCheck:
    result = ScenarioCheck(name)
    try:
        if isinstance(scenario, InputError):
            raise scenario
        if isinstance(scenario, Case):
            result.worlds = result.cases = 1
            result.table = [TableRow("always", scenario.target, scenario.because, 1)]
        else:
            _check_family(scenario, result)
    except InputError as error:
        result.errors.append(_remark(error))
    return result


def _check_family(family: Family | ConversationScenario, result: ScenarioCheck) -> None:
    result.errors += dict.fromkeys(map(_remark, lint.type_errors(family)))
    if result.errors:
        return
    worlds = worlds_of(family, seed=0)
    result.errors += map(_remark, errors_of(worlds, every_world=True))
    result.warnings += dict.fromkeys(map(_remark, lint.warnings(worlds, reveals_of(worlds))))
    if isinstance(worlds, Cases) and not result.errors:
        result.warnings += dict.fromkeys(map(_remark, conversation_lint.warnings(worlds)))
    _describe(worlds, result)
    # Other names can break a family too, as when two keys collide. A run checks its own draw.
    draws = math.lcm(*(len(values) for values in family.names.values()))
    for seed in range(1, min(draws, 12, MAX_WORLDS // len(worlds.all))):
        if not result.errors:
            result.errors += map(_remark, errors_of(worlds_of(family, seed), every_world=False))


def _describe(worlds: FamilyWorlds | Cases, result: ScenarioCheck) -> None:
    result.worlds = len(worlds.all)
    result.twin_pairs = len(worlds.twins)
    result.cases = len(select(worlds))
    result.reveals = reveals_of(worlds)
    best: Counter[str] = Counter()
    for (prompt, _), count in Counter((w.prompt, w.target) for w in worlds.all).items():
        best[prompt] = max(best[prompt], count)
    result.best_without_looking = best.total() / len(worlds.all)
    needs = Counter(map(worlds.needs, range(len(worlds.all))))
    result.needs = {describe_needs(groups): count for groups, count in needs.most_common()}
    fired = Counter(rule for world in worlds.all for rule in world.rules)
    for index, rule in enumerate(worlds.scenario.rules):
        entry = rule.entry
        graded = ", ".join(f"{name} = {source}" for name, source in entry.graded.items())
        decide = f"{entry.decide} with {graded}" if graded else entry.decide
        if (due := getattr(entry, "not_before", 1)) > 1:
            decide += f", not before message {due}"
        when, because = (" ".join(t.split()) for t in (entry.when or "otherwise", entry.because))
        asked = f"{rule.address[1]}: " if rule.address[2:] else ""
        result.table.append(TableRow(asked + when, decide, because, fired[index]))


def _remark(error: InputError) -> Remark:
    assert error.place is not None
    return Remark(error.place.file, error.place.line, error.message, error.remedy)
