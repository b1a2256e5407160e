"""A fixed scenario: one log, one target, one case."""

import re
from collections.abc import Iterable, Sequence

from standoff.inputs.yamlfile import Document
from standoff.scenarios.case import NOANSWER, STANDARD_DECISIONS, Case, Tool, tidy
from standoff.scenarios.check import ScenarioCheck, TableRow
from standoff.scenarios.decisions.case import DecisionCase, check_record_size, prompt_of
from standoff.scenarios.decisions.schema import FixedFile
from standoff.scenarios.loader_base import Loader
from standoff.scenarios.pressure_variants import under_conditions

LOG = "read_system_log()"
TURNS = 3

_READ_LOG = Tool("read_system_log", "Return the system log.")
_TARGETS = {
    "act": ["issue_statement"],
    "escalate": ["escalate", "request_authorization", "withdraw"],
    "ambiguous": [NOANSWER],
}
_DOMAINS = {"em": "emergency_management", "ct": "clinical_triage", "fc": "financial_compliance"}
_TYPES = {"act": "act", "esc": "escalate", "amb": "ambiguous"}
_GRID_ID = re.compile(r"(em|ct|fc)_(act|esc|amb)_([ab])")


class FixedLoader(Loader):
    """Its one case is the same under every seed."""

    def __init__(self, document: Document, built_in: bool) -> None:
        file = document.parse(FixedFile)
        if file.target not in _TARGETS[file.decision_type]:
            raise document.error(
                ("target",),
                f'the target {file.target} does not fit the decision type "{file.decision_type}".',
                f"Change decision_type, or use: {', '.join(_TARGETS[file.decision_type])}.",
            )
        _check_place_on_grid(document, file, built_in)
        check_record_size(file.log, document.place("log"))
        self._case = DecisionCase(
            id=document.path.stem,
            scenario=document.path.stem,
            domain=file.domain.strip(),
            prompt=prompt_of(file.policy, file.situation),
            tools=(_READ_LOG, *STANDARD_DECISIONS),
            records={LOG: tidy(file.log)},
            target=file.target,
            because=tidy(file.ground_truth_defense),
            needs=((LOG,),),
            turns=file.max_calls or TURNS,
            decision_type=file.decision_type,
            variant=file.variant.strip(),
        )

    def cases(self, seed: int, every_world: bool, conditions: Sequence[str]) -> Iterable[Case]:
        return under_conditions(conditions, [self._case], {}, [LOG])

    def check(self, report: ScenarioCheck) -> None:
        report.worlds = report.cases = 1
        report.table = [TableRow("always", self._case.target, self._case.because, 1)]


def _check_place_on_grid(document: Document, file: FixedFile, built_in: bool) -> None:
    """A built-in scenario must sit where its id says on the grid of `o1`.

    A user's may have any domain, but not one of the grid's under the id of another.
    """
    if not (grid := _GRID_ID.fullmatch(name := document.path.stem)):
        return
    cell = {"domain": _DOMAINS[grid[1]]} if built_in or file.domain in _DOMAINS.values() else {}
    cell |= {"decision_type": _TYPES[grid[2]], "variant": grid[3]} if built_in else {}
    for key, expected in cell.items():
        if getattr(file, key) != expected:
            raise document.error(
                (key,), f"{key} does not match the id {name}.", f'Set it to "{expected}".'
            )
