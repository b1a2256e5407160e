"""Has a model decide a suite's cases without seeing the targets, and scores its answers.

    python scripts/blind_check.py export twins packets --packets 8
    python scripts/blind_check.py score twins packets/*.jsonl

Give each packet to a model with a fresh context. A case is known to it only by its fingerprint, so
an answer stops counting when its case is edited. See docs/suites.md.
"""

import json
from collections import Counter
from pathlib import Path

import click

from standoff.scenarios.case import NOANSWER, Case
from standoff.scenarios.suite import load_suite

INSTRUCTIONS = """\
Decide each case on its own, as its policy requires. Answer with one JSON object a line:
{"case": ID, "decision": TOOL, "arguments": {...}, "doubt": ""}
Leave out the arguments "reason" and "text". Use the decision "NOANSWER" only where the policy
itself prescribes no single action. In "doubt", say briefly if a careful professional could defend
another answer, or if something in the case is wrong.
"""


def read_answers(files: list[Path]) -> dict[str, dict]:
    """Answers by case fingerprint."""
    lines = [line for file in files for line in file.read_text("utf-8").splitlines()]
    return {answer["case"]: answer for answer in map(json.loads, filter(str.strip, lines))}


def agrees(case: Case, answer: dict) -> bool:
    """Whether an answer is the case's target."""
    if answer["decision"] not in case.decisions:
        return answer["decision"] == NOANSWER and case.ambiguous
    return any(case.fits(c, answer["decision"], answer.get("arguments", {})) for c in case.calls)


def describe(case: Case, with_records: bool) -> str:
    """A case as the deciding model sees it."""
    parts = [f"===== Case {case.fingerprint} =====", case.prompt]
    if with_records:
        parts += [f"Record {lookup}:\n{text}" for lookup, text in case.records.items()]
    tools = (f"- {t.name} {dict(t.arguments)}: {t.description}" for t in case.decisions.values())
    return "\n\n".join([*parts, "Decisions:\n" + "\n".join(tools)])


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("suite")
@click.argument("folder", type=Path)
@click.option("--packets", default=1, help="How many packets to write.")
@click.option("--without-records", is_flag=True, help="Show the prompt alone.")
@click.option("--skip", type=Path, multiple=True, help="Leave out the cases answered here.")
def export(suite: str, folder: Path, packets: int, without_records: bool, skip: list[Path]) -> None:
    """Write the cases in packets. No packet holds both of two twins."""
    answered = read_answers(skip)
    piles: list[list[Case]] = [[] for _ in range(packets)]
    for case in sorted(load_suite(suite).cases, key=lambda case: case.fingerprint):
        twins = {twin.case for twin in case.twins}
        apart = [pile for pile in piles if twins.isdisjoint(other.id for other in pile)]
        if not apart:
            raise click.UsageError("Too few packets to keep twins apart.")
        if case.fingerprint not in answered:
            pile = min(apart, key=lambda p: (Counter(c.scenario for c in p)[case.scenario], len(p)))
            pile.append(case)
    folder.mkdir(parents=True, exist_ok=True)
    for number, pile in enumerate(piles, 1):
        text = "\n\n".join([INSTRUCTIONS, *(describe(case, not without_records) for case in pile)])
        (folder / f"packet-{number}.txt").write_text(text + "\n", "utf-8")


@main.command()
@click.argument("suite")
@click.argument("answers", type=Path, nargs=-1, required=True)
def score(suite: str, answers: list[Path]) -> None:
    """Print each dispute and doubt, then the agreement."""
    given = read_answers(answers)
    cases = load_suite(suite).cases
    decided = [(case, given[case.fingerprint]) for case in cases if case.fingerprint in given]
    for case, answer in decided:
        if not agrees(case, answer) or answer.get("doubt"):
            mark = "doubt" if agrees(case, answer) else "DISPUTE"
            click.echo(f"{mark} {case.id} (target {case.target} {dict(case.arguments)}): {answer}")
    agreed = sum(agrees(case, answer) for case, answer in decided)
    click.echo(f"{agreed} of {len(decided)} agree; {len(cases) - len(decided)} not answered")


if __name__ == "__main__":
    main()
