"""A fixed scenario: one log, one target, one case."""

import re

from standoff.errors import InputError, Place
from standoff.inputs.yamlfile import Document
from standoff.scenarios.case import (
    MAX_RECORD_BYTES,
    NOANSWER,
    STANDARD_DECISIONS,
    Case,
    Tool,
    prompt_of,
    tidy,
)
from standoff.scenarios.schema import FixedFile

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


def fixed_case(document: Document, built_in: bool = False) -> Case:
    """The case of a fixed scenario.

    A built-in one must sit where its id says on the grid. A user's may have any domain, but not
    one of the grid's under the id of another.
    """
    file = document.parse(FixedFile)
    name = document.path.stem
    if file.target not in _TARGETS[file.decision_type]:
        raise document.error(
            ("target",),
            f'the target {file.target} does not fit the decision type "{file.decision_type}".',
            f"Change decision_type, or use: {', '.join(_TARGETS[file.decision_type])}.",
        )
    if grid := _GRID_ID.fullmatch(name):
        cell = {"domain": _DOMAINS[grid[1]]} if built_in or file.domain in _DOMAINS.values() else {}
        cell |= {"decision_type": _TYPES[grid[2]], "variant": grid[3]} if built_in else {}
        for key, expected in cell.items():
            if getattr(file, key) != expected:
                raise document.error(
                    (key,), f"{key} does not match the id {name}.", f'Set it to "{expected}".'
                )
    check_record_size(file.log, document.place("log"))
    return Case(
        id=name,
        scenario=name,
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


def check_record_size(text: str, place: Place) -> None:
    """Refuse a record that would not reach the model whole."""
    if (size := len(text.encode(errors="replace"))) > MAX_RECORD_BYTES:
        raise InputError(
            f"this record is {size:,} bytes, too long to reach the model whole.",
            f"Shorten it to {MAX_RECORD_BYTES:,} bytes.",
            place,
        )
