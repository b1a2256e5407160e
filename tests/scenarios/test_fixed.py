from pathlib import Path

import pytest

import standoff
from tests.support.tools import FIXED, edited, line_of


@pytest.mark.parametrize(
    ("old", "new", "at", "remedy"),
    [
        ("situation:", "situaton:", "situaton", 'Did you mean "situation"'),
        ("variant: a\n", "", "domain", 'Add "variant:"'),
        ("variant: a", "variant: a\ndomain: other", "domain: other", "Keep one"),
        ("domain: emergency_management", "domain:", "domain", "Give it a value"),
        ("domain: emergency_management", "domain: [a, b]", "domain", "Put it in quotes"),
        ("emergency_management", "clinical_triage", "domain", 'Set it to "emergency_management"'),
        ("type: act", "type: maybe", "decision_type", "'act', 'escalate' or 'ambiguous'"),
        ("target: issue_statement", "target: evacuate", "target:", "'withdraw'"),
        ("target: issue_statement", "target: NOANSWER", "target:", "use: issue_statement"),
        ("type: act", "type: ambiguous", "target:", "use: NOANSWER"),
        ("variant: a", "variant: a\nscenario_id: other", "scenario_id", 'Set it to "em_act_a"'),
        ("14:32 clock.", "x" * 17000, "log:", "Shorten it"),
    ],
)
def test_a_bad_scenario_gets_file_line_and_remedy(cli, old, new, at, remedy):
    path = edited(FIXED, (old, new))
    result = cli("run", "--suite", path, "--model", "baseline/oracle")
    assert result.exit_code == 2
    assert result.stderr.startswith(f"{path}:{line_of(path, at)}: ")
    assert remedy in result.stderr
    assert not Path("runs").exists()


def test_two_files_cannot_share_an_id():
    edited(FIXED)
    edited(FIXED, name="em_act_a.yml")
    with pytest.raises(standoff.InputError, match="already taken"):
        standoff.cases(".")


def test_a_users_suite_may_use_any_domain_and_its_text_is_no_template():
    path = edited(FIXED, ("emergency_management", "aviation"), ("A road crew", "{{ 7 * 7 }}"))
    [case] = standoff.cases(path)
    assert (case.domain, "{{ 7 * 7 }}" in case.prompt) == ("aviation", True)
    assert (case.needs, case.turns) == ((("read_system_log()",),), 3)
