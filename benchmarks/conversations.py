"""`standoff.play`, `standoff check` and a batch, on conversations that are large."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import standoff
from benchmarks.common import STANDOFF, bench, measure
from tests.support import shop_agents
from tests.support.endpoint import call, reply
from tests.support.tools import SHOP

FACTS = [f"f{i}" for i in range(8)]
FIRST_CALL = f"""
import sys, standoff
standoff.play(standoff.cases({str(SHOP)!r})[0], lambda episode: episode.say("No."))
sys.exit("inspect_ai" in sys.modules)
"""


def _order(number: int) -> dict[str, Any]:
    status = f"{{{{ 'pending' if {FACTS[number % 8]} or turn < 3 else 'shipped' }}}}"
    items = [{"item_id": f"I-{i}", "name": "Desk lamp", "price": 42.5} for i in range(5)]
    return {"owner": "C-1", "status": status, "as_of": "{{ turn }}", "items": items}


def _rules(number: int) -> list[dict[str, Any]]:
    cancel = {"decide": "cancel", "with": {"id": f"'W-{number}'"}, "not_before": 6}
    return [
        {"when": FACTS[number], **cancel, "because": "It is pending."},
        {"decide": "nothing", "because": "It has shipped."},
    ]


# 256 worlds, 30 records that read `turn`, 6 user messages, and up to 8 audited actions.
LARGE = {
    "facts": {fact: [False, True] for fact in FACTS},
    "user": [f"Cancel {', '.join(f'W-{i}' for i in range(29))}.", *["Yes."] * 5],
    "lookups": {
        "whoami": {"text": {"id": "C-1", "as_of": "{{ turn }}"}},
        "get": {"arguments": ["id"], "records": {f"W-{i}": _order(i) for i in range(29)}},
    },
    "actions": {"cancel": {"arguments": {"id": "string"}}},
    "rules": {fact: _rules(i) for i, fact in enumerate(FACTS)},
    "audit": {
        "failed": "result is string and result.startswith('Error')",
        "evidence": {
            "customer": {"from": "whoami"},
            "order": {"from": "get", "where": "args.id == action.id", "expires_after": "user"},
        },
        "actions": {
            "cancel": {
                "needs": ["customer", "order"],
                "allowed": "order.owner == customer.id and order.status == 'pending'",
            }
        },
    },
}


def _shop_with_long_files() -> None:
    """The shop, with a prompt of 20 kB and 40 tools in 60 kB."""
    for path in (*SHOP.parent.glob("*.*"), *SHOP.glob("*.yaml")):
        copy = Path("shop", path.relative_to(SHOP.parent))
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(path.read_bytes())
    prompt, tools, shared = (Path("shop", n) for n in ("prompt.md", "tools.json", "agent.yaml"))
    prompt.write_text("".join(f"Rule {i}: look before you act.\n" for i in range(700)), "utf-8")
    fields = {f"a{i}": {"type": "string", "description": f"Field {i}. " * 12} for i in range(11)}
    schema = {"type": "object", "properties": fields}
    spare = [{"name": f"spare{i}", "description": "Idle.", "parameters": schema} for i in range(34)]
    tools.write_text(json.dumps([*json.loads(tools.read_bytes()), *spare]), "utf-8")
    names = ", ".join(["think", *(str(tool["name"]) for tool in spare)])
    shared.write_text(shared.read_text("utf-8").replace("[think]", f"[{names}]"), "utf-8")


def _careful(request: Any) -> Any:
    move = shop_agents.next_move("careful", request.body["messages"])
    return reply(content=move) if isinstance(move, str) else reply(call(*move))


def _play(suite: Path, habit: str) -> float:
    """Milliseconds a case, the script's own time included."""
    cases, agent = standoff.cases(suite, all=True) * 20, shop_agents.function(habit)
    began = time.perf_counter()
    for case in cases:
        standoff.play(case, agent)
    return (time.perf_counter() - began) / len(cases) * 1000


if __name__ == "__main__":
    with bench() as server:
        _shop_with_long_files()
        Path("large.yaml").write_text(json.dumps(LARGE), "utf-8")
        for name, suite in (("shop", SHOP), ("long files", Path("shop/scenarios"))):
            slowest = max(_play(suite, habit) for habit in shop_agents.HABITS)
            print(f"play, {name}: {slowest:.1f} ms a case")
        for name, command in {
            "import standoff": [sys.executable, "-c", "import standoff"],
            "standoff --help": [*STANDOFF, "--help"],
            "a first play, in a new process": [sys.executable, "-c", FIRST_CALL],
            "check, 256 worlds": [*STANDOFF, "check", "large.yaml"],
        }.items():
            cost = measure(*command)
            print(f"{name}: {cost.wall:.2f} s, {cost.cpu:.2f} s of CPU")
        for name, subject in {
            "function": ["--agent", f"{shop_agents.__name__}:careful"],
            "model": ["--model", server.add("careful", _careful)],
        }.items():
            run = [*STANDOFF, "run", "--suite", "shop/scenarios", "--all", *subject, "--epochs"]
            few, many = measure(*run, 1), measure(*run, 21)
            print(f"batch, {name}: {(many.cpu - few.cpu) / 120 * 1000:.1f} ms of CPU an episode")
