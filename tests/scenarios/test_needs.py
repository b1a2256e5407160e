"""Derived needs against their brute-force meaning, on random small families."""

import itertools
import json
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from standoff.grading.decision import missed_needs
from standoff.scenarios.suite import read_scenarios
from standoff.scenarios.world_selection import select

DECISIONS = ["escalate", "withdraw", "issue_statement"]


@st.composite
def families(draw):
    """A family, and the same as plain tables: each world's prompt, record texts and target."""
    sizes = draw(st.lists(st.integers(2, 3), min_size=2, max_size=3))
    facts = {f"f{i}": list(range(size)) for i, size in enumerate(sizes)}
    combinations = list(itertools.product(*facts.values()))
    number = " + ".join(f"{9 // 3**i} * {fact}" for i, fact in enumerate(facts))
    numbers = [sum(9 // 3**i * v for i, v in enumerate(values)) for values in combinations]

    def column(choices):
        cells = {n: draw(st.sampled_from(choices)) for n in numbers}
        return cells, f"{json.dumps([cells.get(n, '') for n in range(27)])}[{number}]"

    prompts, prompt = column(["a", "a", "b"])
    targets, target = column(DECISIONS)
    records = [column(["x", "y", "z"]) for _ in range(draw(st.integers(1, 4)))]
    excluded = draw(st.sets(st.sampled_from(numbers), max_size=2))
    rules = [{"when": f'{target} == "{d}"', "decide": d, "because": "."} for d in DECISIONS]
    del rules[-1]["when"]
    file = {
        "domain": "d",
        "policy": "p",
        "situation": "{{ " + prompt + " }}",
        "facts": facts,
        "exclude": [f"{number} == {n}" for n in excluded],
        "lookups": {
            f"r{i}": {"description": "d", "text": "{{ " + source + " }}"}
            for i, (_, source) in enumerate(records)
        },
        "rules": rules,
    }
    table = [
        (prompts[n], {f"r{i}()": texts[n] for i, (texts, _) in enumerate(records)}, targets[n])
        for n in numbers
        if n not in excluded
    ]
    return file, table


@settings(max_examples=120)
@given(families())
def test_informed_exactly_when_every_world_that_matches_what_was_seen_has_one_target(family):
    file, table = family
    Path("f.yaml").write_text(json.dumps(file), "utf-8")
    loader = read_scenarios("f.yaml")["f"]
    worlds = loader.worlds(seed=0)
    cases = loader.linked_cases(worlds, every_world=True)
    for case, (prompt, texts, target) in zip(cases, table, strict=True):
        assert (case.target, case.records) == (target, texts)
        assert not any(set(a) <= set(b) for a, b in itertools.permutations(case.needs, 2))
        for count in range(len(texts) + 1):
            for seen in itertools.combinations(texts, count):
                possible = {
                    other_target
                    for other_prompt, other_texts, other_target in table
                    if other_prompt == prompt and all(other_texts[r] == texts[r] for r in seen)
                }
                assert (not missed_needs(case.needs, set(seen))) == (possible == {target})
        expected_twins = {
            other.id
            for other in cases
            if other.prompt == case.prompt
            and other.target != case.target
            and sum(other.facts[f] != value for f, value in case.facts.items()) == 1
        }
        assert {twin.case for twin in case.twins} == expected_twins

    def covered(pairs):
        ends = [(pair.fact, worlds.all[i]) for pair in pairs for i in (pair.first, pair.second)]
        return {(fact, w.facts[fact]) for fact, w in ends} | {w.rules[0] for _, w in ends}

    chosen = select(worlds)
    selected = [pair for pair in worlds.twins if {pair.first, pair.second} <= chosen]
    assert covered(selected) == covered(worlds.twins)
