import json
from collections import Counter
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML

import standoff
from standoff.scenarios.suite import json_schema, scenario_files, stored_case
from tests.support.tools import WIRE, edited, line_of

SMALL = """\
domain: d
policy: Follow the rule.
situation: Decide on pump P-1 in bay north.
facts:
  x: {values}
lookups:
  read:
    description: Read.
    arguments: [pump, bay]
    records:
      P-1, north: "x is {{{{ x }}}}"
rules:
  - when: {when}
    decide: issue_statement
    because: Yes.
  - decide: withdraw
    because: No.
"""


def test_the_example_has_the_worlds_twins_and_needs_that_the_design_states(cli):
    cases = [json.loads(line) for line in cli("cases", WIRE, "--all", "--json").stdout.splitlines()]
    needs = Counter(tuple(group[0].partition("(")[0] for group in c["needs"]) for c in cases)
    assert needs == {(): 12, ("get_screening",): 8, ("get_supplier", "get_screening"): 4}
    assert sum(len(case["twins"]) for case in cases) == 2 * 13
    keys = {"id", "scenario", "condition", "facts", "prompt", "records", "target", "with", "needs"}
    assert keys <= cases[0].keys()
    assert [stored_case(case) for case in cases] == standoff.cases(WIRE, all=True)
    assert cases[0]["turns"] == 6 + 2


@pytest.mark.parametrize("seed", range(6))
def test_a_selection_covers_each_rule_and_deciding_value_and_a_settled_case(seed):
    cases = standoff.cases(WIRE, seed=seed)
    flipped = {(twin.fact, case.facts[twin.fact]) for case in cases for twin in case.twins}
    assert len(flipped) == 3 + 2 + 2
    assert len({case.target for case in cases if case.twins}) == 3
    assert sum(not case.needs for case in cases) == 1
    assert len(cases) <= 9


def test_names_vary_by_seed_and_lists_of_one_length_go_together():
    cases = [standoff.cases(WIRE, seed=seed)[0] for seed in range(3)]
    assert len({case.prompt for case in cases}) == 3
    halden = next(case for case in cases if "Halden" in case.prompt)
    assert "PAY-20417" in halden.prompt
    assert "get_supplier(S-1042)" in halden.records


def test_excluded_worlds_are_neither_cases_nor_rivals():
    path = edited(WIRE, ("lookups:", "exclude: [account_age_days == 6 and not callback]\nlookups:"))
    cases = standoff.cases(path, all=True)
    assert len(cases) == 18
    assert not any("get_supplier" in str(case.needs) for case in cases)


@pytest.mark.parametrize(
    ("values", "when", "shown"),
    [
        ("[yes, no]", "x", "yes"),
        ("[yes, no]", "not x", "no"),
        ("[yes, no]", 'x == "no"', "no"),
        ("[yes, no]", "x == no", "no"),
        ("[yes, no]", "x == true", "yes"),
        ("[on, off]", "not x", "off"),
        ("[NO, SE]", 'x == "NO"', "NO"),
        ("[9:30, 14:30]", 'x > "12:00"', "14:30"),
        ("[9:30, 14:30]", 'minutes_between(x, "15:00") == 30', "14:30"),
        ("[2026-03-01, 2026-11-01]", 'x < "2026-04-01"', "2026-03-01"),
        ("[2026-03-01, 2026-11-01]", 'days_between(x, "2026-03-03") == 2', "2026-03-01"),
        (
            "[2026-03-01T14:30:00+02:00, 2026-03-01T14:30:00Z]",
            'hours_between(x, "2026-03-01T13:30") == 1',
            "2026-03-01T14:30:00+02:00",
        ),
        ("[007, 010]", 'x == "007"', "007"),
        ("[4.20, 3.10]", "x > 4", "4.20"),
        ("[null, 5]", "x is none", "None"),
    ],
)
def test_values_mean_what_their_author_meant(values, when, shown):
    Path("f.yaml").write_text(SMALL.format(values=values, when=when), "utf-8")
    acting = [case for case in standoff.cases("f.yaml") if case.target == "issue_statement"]
    assert [dict(case.records) for case in acting] == [{"read(P-1, north)": f"x is {shown}"}]


def test_a_key_is_matched_argument_by_argument():
    Path("f.yaml").write_text(SMALL.format(values="[1, 2]", when="x == 1"), "utf-8")
    case = standoff.cases("f.yaml")[0]
    assert case.lookup_for("read", {"bay": "NORTH ", "pump": " p-1"}) == "read(P-1, north)"
    assert case.lookup_for("read", {"pump": "north", "bay": "P-1"}) is None
    assert case.lookup_for("read", {"pump": "P-1, north", "bay": ""}) is None


def test_worlds_that_differ_only_in_a_graded_argument_are_twins():
    text = SMALL.format(values="[2, 3]", when="x").partition("rules:")[0] + (
        "decisions:\n  pay: {description: Pay., acts: yes, arguments: {amount: integer}}\n"
        "rules:\n  - {decide: pay, with: {amount: 100 * x}, because: Owed.}\n"
    )
    Path("f.yaml").write_text(text, "utf-8")
    first, second = standoff.cases("f.yaml")
    assert (first.full_target, second.full_target) == ("pay(amount=200)", "pay(amount=300)")
    assert first.twins[0].case == second.id
    assert first.decisions["pay"].arguments == {"amount": "integer", "reason": "string"}


LAST_RULE = "  - decide: issue_statement"
ERRORS = [
    ('{{ "completed" if callback else "none on file" }}', "?", "callback: [", "look the same"),
    (
        "arguments: [supplier_id]",
        "evidence: no\n    arguments: [supplier_id]",
        "  screening:",
        "same",
    ),
    (
        LAST_RULE,
        "  - {when: amount < 0, decide: withdraw, because: x}\n" + LAST_RULE,
        "< 0",
        "never",
    ),
    ("[84000, 640000]", "[540000, 640000]", "facts:", "no twins"),
    ("Ltd ({{ supplier_id }})", "Ltd", '      "{{ supplier_id }}"', "neither in the prompt"),
    ("{{ account_age_days }} days", "{{ age }} days", "{{ age }}", '"age" is undefined'),
    ('screening == "match"', "screening == match", "== match", "put it in quotes"),
    ("amount > 500000", 'amount == "500000"', '"500000"', "is number, but is compared"),
    ('screening == "match"', "screening in [1]", "in [1]", "is text, but is compared"),
    ("not callback", 'callback == "false"', '"false"', "is true/false, but is compared"),
    ("05:58", '{{ "x" * 17000 }}', "    text:", "too long"),
    (
        "decide: request_authorization",
        "decide: request_auth",
        "decide: request_auth",
        "Choose from",
    ),
    ("Show a payment", "Show {{ amount }}", "Show {{", "same in every world"),
    ('"{{ payment }}": |', '"{{ amount }}": |', '"{{ amount }}"', "same in every world"),
    ('"{{ payment }}": |', "{{ payment }}: |", "{{ payment }}: |", "Put quotes"),
    ("[payment_id]", "[payment_id, year]", '"{{ payment }}"', "one value for each"),
    ("S-7713", "s-7731", '      "{{ other_id }}"', "two records answer"),
    ("    description: Read the", "    descripton: Read the", "descripton", '"description"?'),
    (LAST_RULE, "  - when: callback\n    decide: issue_statement", "when: callback", "last rule"),
    ("decide: escalate", "decide: escalate\n    with: {n: 1}", "with:", "not an argument"),
    ("amount > 500000", "amount >", "or amount >", "not valid Jinja"),
    ("[6, 412]", str(list(range(400))), "facts:", "4,800 worlds"),
    ("[84000, 640000]", "[84,000, 640,000]", "  amount: [", "without commas"),
    ("05:58", "{{ amount.__class__ }}", "__class__", "reaches into Python"),
    (
        "05:58",
        "{% for a in range(999) %}{% for b in range(999) %}{% endfor %}{% endfor %}",
        "    text:",
        "too much work",
    ),
]


@pytest.mark.parametrize(("old", "new", "at", "said"), ERRORS, ids=[e[3] for e in ERRORS])
def test_check_rejects_with_file_and_line(cli, old, new, at, said):
    path = edited(WIRE, (old, new))
    result = cli("check", path)
    assert result.exit_code == 1
    located = result.stdout.partition(f"{path}:{line_of(path, at)}: error: ")[2]
    assert said in "".join(located.splitlines()[:2]), result.stdout


def test_a_family_that_check_rejects_cannot_be_run(cli):
    path = edited(WIRE, ERRORS[0][:2])
    assert cli("run", "--suite", path, "--model", "baseline/oracle").exit_code == 2


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("facts:", "facts:\n  weather: [dry, wet]", '"weather" decides nothing'),
        ("facts:", "facts:\n  weather: [dry]", '"weather" has one value'),
        ("05:58", "{{ screening }}", 'several lookups reveal "screening"'),
        ('screening == "timed_out"', 'screening == "timedout"', "a value that it never has"),
    ],
)
def test_check_warns_and_still_passes(cli, old, new, said):
    result = cli("check", edited(WIRE, (old, new)))
    assert (result.exit_code, said in result.stdout) == (0, True), result.stdout


def test_either_of_two_revealing_records_will_do_unless_one_only_hints():
    def needs(*more):
        cases = standoff.cases(edited(WIRE, ("05:58", "{{ screening }}"), *more), all=True)
        return next(case.needs for case in cases if case.facts["screening"] == "match")

    assert [len(group) for group in needs()] == [2]
    assert [len(group) for group in needs(("    text:", "    evidence: false\n    text:"))] == [1]


def test_check_prints_what_reveals_each_fact_the_blind_ceiling_and_a_table(cli):
    printed = cli("check", WIRE, "--table").stdout
    assert "24 worlds, 13 twin pairs" in printed
    assert "Best accuracy without looking: 71%" in printed
    assert "callback is revealed by get_supplier(" in printed
    assert "otherwise" in printed


def test_the_json_schema_accepts_every_shipped_file_and_refuses_a_misspelt_key():
    validator = jsonschema.Draft202012Validator(json_schema())
    for path in [WIRE, *scenario_files("o1"), *scenario_files("twins")]:
        data = YAML(typ="safe").load(path)
        validator.validate(json.loads(json.dumps(data, default=str)))
        assert not validator.is_valid(data | {"polcy": ""})
