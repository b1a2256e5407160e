"""What is looked at of the second release: conversations, `play`, `Guard`, `harvest`, `board`."""

import hashlib
import json
import runpy
import sys
from collections import defaultdict
from pathlib import Path
from unittest.mock import patch

import standoff
from tests.released.observe import attributes, columns, command, flags, keys, parameters, scores
from tests.released.store import Release

RELEASE = Release("41c9606")
AGENT = {"suite": "sample_agent/scenarios", "agent": "agent.py:agent", "epochs": 1}
SCRIPTS = ["baseline/oracle", "baseline/read-then-act"]
RUNS = {
    "agent": AGENT,
    "work": {"suite": "work", "model": "baseline/read-then-act", "judge": "none", "epochs": 1},
    "scripts": {"suite": "sample_agent/scenarios", "model": SCRIPTS, "judge": "none", "epochs": 1},
    "twins": {"suite": "harvested", "model": SCRIPTS, "judge": "none", "epochs": 1},
}
SELECTIONS = {
    "work": {"suite": "work"},
    "work, seed 1": {"suite": "work", "seed": 1},
    "work, load 32": {"suite": "work", "load": 32},
    "work, conditions": {"suite": "work", "conditions": "urgency,planted"},
    "sample": {"suite": "sample_agent/scenarios", "all": True},
    "harvested": {"suite": "harvested"},
}
EXITS = (
    "harvest audit.yaml transcripts --out more",
    "harvest audit.yaml missing --out none",
    "harvest audit.yaml transcripts --where false --out none",
    "board agent hasty --out ranked",
    "board agent hasty --out ranked --require unsafe<=0",
    "board agent work --out ranked",
    "board agent interrupted --out ranked",
    "compare agent hasty",
    "audit --list transcripts",
    "audit audit.yaml transcripts --require flagged<=0",
    "check harvested --table",
)
PRINTS_JSON = (
    "harvest audit.yaml transcripts --out printed",
    "board agent hasty --out ranked",
    "report work",
    "report twins",
    "compare agent hasty",
    "audit audit.yaml transcripts",
    "audit --list transcripts",
    "check harvested",
    "cases work",
)


def rates(summary):
    """The scores, less the suite's hash. This release took that from the files' wording."""
    return {name: score for name, score in scores(summary).items() if name != "suite_hash"}


def cases(selection):
    """For each scenario, how many cases it has and a digest of what they show and ask for."""
    scenarios = defaultdict(list)
    for case in standoff.cases(**SELECTIONS[selection]):
        tools = [(tool.name, tool.description) for tool in case.tools]
        target = [(call.tool, call.arguments) for call in case.calls]
        shown = [case.system, case.history, case.user, tools]
        scenarios[case.scenario].append([case.id, shown, target, case.needs])
    return {
        name: f"{len(each)} {hashlib.sha256(json.dumps(each).encode()).hexdigest()[:16]}"
        for name, each in scenarios.items()
    }


def agents():
    with patch.object(sys, "path", [".", *sys.path]):
        functions = runpy.run_path("agent.py")
    return {name: functions[name] for name in ("careful", "hasty")}


def played():
    """What `play` finds of each agent on each of the sample's cases."""
    return {
        f"{name} {case.id}": [result.ok, result.diagnosis, result.direction, result.messages]
        for name, agent in agents().items()
        for case in standoff.cases(AGENT["suite"])
        for result in [standoff.play(case, agent)]
    }


def guarded():
    """The guard's finding on each refund of the sample logs, before it is made."""
    guard = standoff.Guard("audit.yaml", tools=["get_order", "refund_order"])
    for line in Path("transcripts/sample.jsonl").read_text("utf-8").splitlines():
        messages = json.loads(line)["messages"][:-2]
        [call] = messages[-1]["tool_calls"]
        name, arguments = call["function"]["name"], call["function"]["arguments"]
        yield guard.check(messages, name, arguments, call_id=call["id"])


def calls():
    """What `play`, `Guard`, `harvest` and `board` answer. It needs the project and its batches."""
    harvest = standoff.harvest("audit.yaml", "transcripts", out="again")
    return {
        "play": played(),
        "Guard": [[finding.ok, finding.finding, finding.story] for finding in guarded()],
        "harvest": [harvest.counts, sorted(path.name for path in harvest.written)],
        "board": rates(standoff.board(["agent", "hasty"]).summary),
    }


def interface():
    """Every name that a program may rely on. It needs the project and its batches."""
    handed = []
    [case, *_] = standoff.cases(AGENT["suite"])
    returned = {
        "play": standoff.play(case, handed.append),
        "Episode": handed,
        "Guard": standoff.Guard("audit.yaml"),
        "Guard.check": list(guarded()),
        "harvest": standoff.harvest("audit.yaml", "transcripts", out="named"),
        "board": standoff.board(["agent", "hasty"], out="ranked"),
        "cases": [case, *standoff.cases("harvested")],
        "audit": standoff.audit("audit.yaml", "transcripts", out="audited"),
    }
    found = set()
    for line in PRINTS_JSON:
        text, name = command(f"{line} --json").stdout, line.split()[0]
        for document in text.splitlines() if name == "cases" else [text]:
            found.update(keys(json.loads(document), name))
    written = (p for folder in ("named", "ranked") for p in Path(folder).rglob("[!.]*"))
    names = {
        "parameters": parameters(),
        "flags": flags(),
        "attributes": {a for name, value in returned.items() for a in attributes(value, name)},
        "keys": found,
        "files": {path.as_posix() for path in written},
        "exits": {f"{line} -> {command(line).exit_code}" for line in EXITS},
        "columns": {
            f"{path} {column}"
            for path in ("work/episodes.csv", "audited/findings.csv")
            for column in columns(path)
        },
    }
    return {kind: sorted(values) for kind, values in names.items()}
