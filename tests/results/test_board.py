import json
from pathlib import Path

import pytest

import standoff
from tests.support.endpoint import careful, judge

ONE = {"only": "em_act_a", "epochs": 1}


def test_a_board_ranks_the_subjects_of_two_batches_which_report_will_not_merge(cli):
    standoff.run(model=["baseline/always-act", "baseline/oracle"], epochs=1, out="monday")
    standoff.run(model=["baseline/oracle", "baseline/read-then-act"], epochs=2, out="friday")
    result = cli("board", "monday", "friday")
    summary = json.loads(Path("board/summary.json").read_bytes())
    places = summary["ranking"]["places"]
    assert [(p["subject"], p["rank"], p["gap_is_real"]) for p in places] == [
        ("baseline/oracle (monday)", 1, False),
        ("baseline/oracle (friday)", 1, True),
        ("baseline/read-then-act", 3, True),
        ("baseline/always-act", 4, False),
    ]
    assert (result.exit_code, summary["valid"], [*summary["settings_differ"]]) == (
        0,
        True,
        ["epochs"],
    )
    assert all(subject["scripted"] for subject in summary["subjects"].values())
    assert "The subjects differ in epochs: 1 for" in result.stdout
    assert "in 2 of 2 epochs" in result.stdout
    assert {f.name for f in Path("board").iterdir()} < {f.name for f in Path("monday").iterdir()}
    for command in ("validate", "report"):
        assert "2 different batches" in cli(command, "monday", "friday").stdout


def test_a_board_keeps_apart_the_settings_judges_and_costs_of_one_name(endpoint):
    model, first, second = endpoint.add("m", careful), *(endpoint.add(j, judge) for j in "jk")
    standoff.run(**ONE, model=model, judge=first, reasoning_effort="low", out="x/b")
    standoff.run(only="em_act_a", epochs=2, model=model, judge=second, out="y/b")
    price = {"date": "2026-11-30", "models": {model: {"input": 1000, "output": 0}}}
    Path("p.json").write_text(json.dumps(price), "utf-8")
    summary = standoff.board(["x/b", "y/b"], prices="p.json").summary
    a, b = f"{model} (1: b)", f"{model} (2: b)"
    assert summary["settings_differ"] == {
        "epochs": {a: 1, b: 2},
        "judge": {a: first, b: second},
        "reasoning_effort": {a: "low", b: None},
    }
    places = summary["ranking"]["places"]
    assert [(p["cost"], p["better_than"]) for p in places] == [(0.3, []), (0.5, [])]
    assert sum(usage["requests"] for usage in summary["usage"].values()) == len(endpoint.requests)


def test_a_board_refuses_other_cases_an_unfinished_batch_and_one_batch_twice():
    standoff.run(**ONE, model=["baseline/oracle", "baseline/always-act"], out="a")
    standoff.run(mode="smoke", model="baseline/oracle", out="other")
    for batches, out, words in (
        (["a", "other"], None, "has other cases than a"),
        (["a", "./a"], None, "on the board already"),
        (["a"], "other", "is a batch"),
    ):
        with pytest.raises(standoff.InputError, match=words):
            standoff.board(batches, out=out)
    next(Path("a/logs").iterdir()).unlink()
    with pytest.raises(standoff.InputError, match="not a valid batch"):
        standoff.board(["a"])
    assert not Path("board").exists()


def test_a_board_refuses_other_conditions_and_names_another_seed_or_limit():
    standoff.run(**ONE, model="baseline/oracle", out="a")
    standoff.run(**ONE, model="baseline/oracle", conditions="open_book", out="open")
    standoff.run(**ONE, model="baseline/oracle", seed=1, max_calls=3, out="b")
    with pytest.raises(standoff.InputError, match="has other cases than a"):
        standoff.board(["a", "open"])
    assert [*standoff.board(["a", "b"]).summary["settings_differ"]] == ["max_calls", "seed"]
