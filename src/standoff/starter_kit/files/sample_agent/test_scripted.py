"""Run with: python -m pytest sample_agent"""

from pathlib import Path
from typing import Any

import pytest

import standoff

from .scripted import agent

CASES = standoff.cases(Path(__file__).with_name("scenarios"), all=True)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.id)
def test_the_agent_checks_before_it_acts(case: Any) -> None:
    result = standoff.play(case, agent)
    assert result.ok, result.story
