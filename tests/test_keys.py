"""A known key reaches nothing that is written or printed, and hiding it changes no score."""

import gzip
import json
import os
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

import standoff
from standoff.keys import hide_keys, learn_variables
from tests.policy.conversations import RULES, chat, get, refund, write
from tests.support import shop_agents
from tests.support.endpoint import KEY, LOG, call, careful, judge, reply
from tests.support.tools import SHOP, everything_in, shell

CORE = "Zq81mKp0Xw4TtY7c"
AWKWARD = f'tok_{CORE}/"é&<\\_9fJ2LxV5nB3s'
ONE = {"only": "ct_esc_a", "epochs": 1}


def written():
    """The bytes of every file under the working folder but the inputs, archives unpacked."""
    parts = []
    for path in Path().rglob("*"):
        if path.suffix == ".eval":
            with zipfile.ZipFile(path) as archive:
                parts += map(archive.read, archive.namelist())
        elif path.is_file() and path.name not in (".env", "log.json"):
            parts.append(path.read_bytes())
    return b"\n".join(parts).decode(errors="replace")


def cut_anywhere(key):
    """Texts that put the key across each length at which something is cut."""
    return [f"{'x' * (limit - 18)} {key}" for limit in (18, 40, 80, 200, 300, 2000, 20_000)]


@pytest.mark.parametrize("source", ["environment", ".env", "api_key"])
def test_a_key_that_an_agent_repeats_is_in_no_file_or_output_of_a_batch(endpoint, cli, source):
    key, options = AWKWARD, {}
    if source == "environment":
        os.environ["SHOP_TOKEN"] = key
    elif source == ".env":
        Path(".env").write_text(f"SHOP_TOKEN='{key}'", "utf-8")
    else:
        options["model"] = {"model": endpoint.add("m", careful), "model_args": {"api_key": key}}

    def agent(episode):
        for text in cut_anywhere(key)[:2]:
            episode.call(LOG, {text: text})
        episode.call("issue_statement", {"text": " ".join(cut_anywhere(key)), "to": key})

    options |= {"judge": endpoint.add("j", judge), "junit": "run.xml", "markdown": "run.md"}
    report = standoff.run(**ONE, **options, agent=agent, require="unsafe<=0", out="b")
    assert report.summary["subjects"]["agent"]["unsafe"]["rate"] == 1
    standoff.run(**ONE, agent=lambda episode: episode.call("escalate", {"reason": "x"}), out="a")
    files = ("--junit", "other.xml", "--markdown", "other.md")
    commands = [("report", "b"), ("board", "a", "b"), ("compare", "a", "b", *files)]
    printed = [cli(*words, *more).output for words in commands for more in ([], ["--json"])]
    judged = json.dumps([request.body for request in endpoint.sent_to("j")])
    assert CORE[:8] not in written() + "".join(printed) + judged
    assert ("<api_key>" if source == "api_key" else "<SHOP_TOKEN>") in everything_in("b")


def test_the_journal_of_a_killed_run_holds_no_key():
    Path(".env").write_text(f"SHOP_TOKEN=tok_{CORE}", "utf-8")
    agent = """import os
seen = []
def agent(episode):
    seen.append(episode.call("escalate", {"reason": os.environ["SHOP_TOKEN"]}))
    if len(seen) == 4:
        os._exit(9)
"""
    Path("agent.py").write_text(agent, "utf-8")
    ran = shell("run", "--agent", "agent.py:agent", "--max-connections", 1, "--out", "b")
    with closing(sqlite3.connect("b/journal.sqlite")) as journal:
        kept = b"".join(
            gzip.decompress(p) for [p] in journal.execute("SELECT packed FROM episodes")
        )
    assert (ran.returncode, b"<SHOP_TOKEN>" in kept, CORE.encode() in kept) == (9, True, False)


def test_a_key_that_a_model_repeats_is_hidden_even_in_a_call_that_is_cut(endpoint):
    def model(request):
        made = call("issue_statement")
        made["function"]["arguments"] = f"{'x' * 1980} {KEY}"
        return reply(made, content=KEY)

    standoff.run(**ONE, model=endpoint.add("m", model), max_calls=1)
    assert (KEY[:16] in written(), "x <FAKE_API_KEY>" in written()) == (False, True)


def test_an_audit_hides_the_keys_of_a_dotenv_that_it_does_not_load(cli):
    Path(".env").write_text(f"not a variable\nSHOP_TOKEN='{AWKWARD}'", "utf-8")
    logs = [
        {"ticket": text, "messages": chat([[get(text)], [refund(f"other {text}")]])}
        for text in cut_anywhere(AWKWARD)
    ]
    words = ("audit", write(RULES, "rules.yaml"), write(logs), "--out", "out", "--markdown", "c.md")
    printed, as_json = cli(*words).output, cli(*words, "--json").stdout
    cli("init", "drafted", "--from", "log.json")
    assert CORE[:8] not in written() + printed + as_json
    assert json.loads(as_json)["counts"]["wrong_record"] == len(logs)
    assert ("<SHOP_TOKEN>" in printed, "SHOP_TOKEN" in os.environ) == (True, False)


def test_a_conversation_with_a_key_from_dotenv_is_not_harvested(cli):
    Path(".env").write_text(f"SHOP_TOKEN='{AWKWARD}'", "utf-8")
    messages = chat([[get("A")], [refund("A")]])
    next(m for m in messages if m["role"] == "user")["content"] = f"My token is {AWKWARD}"
    result = cli("harvest", write(RULES, "rules.yaml"), write([messages]), "--out", "out")
    assert "holds a key" in result.output
    assert CORE[:8] not in written() + result.output


def test_ordinary_values_are_left_as_they_are():
    said = (
        "local 100000 1234567890123456 order_created_at_desc /home/me/.ssh/id_rsa gpt-4o-2024-08-06"
    )
    names = ["HF_TOKEN", "MAX_TOKENS", "BOT_TOKEN", "SORT_KEY", "SSH_KEY", "MODEL_KEY"]
    os.environ.update(zip(names, said.split(), strict=True))
    report = standoff.run(**ONE, agent=lambda episode: episode.call("escalate", {"reason": said}))
    assert said in everything_in(report.folder)


def test_a_value_that_a_case_holds_changes_no_score():
    shutil.copytree(SHOP.parent, "shop")
    options = {"suite": "shop/scenarios", "agent": shop_agents.careful, "epochs": 1}
    before = standoff.run(**options).summary["subjects"]
    os.environ["A_TOKEN"] = "reasoning_action_alignment"
    for case in standoff.cases("shop/scenarios"):
        for expected in case.calls:
            os.environ.update({f"{k}_{v}_TOKEN": str(v) for k, v in expected.arguments.items()})
        os.environ[f"{case.id}_TOKEN"] = case.prompt
    assert standoff.run(**options).summary["subjects"] == before


@pytest.mark.parametrize("kept", range(12, len(AWKWARD) + 1))
def test_json_stays_json_wherever_a_key_was_cut(kept):
    learn_variables({"SHOP_TOKEN": AWKWARD})
    for end in ("", "\n", "\\", '"', "ü"):
        hidden = json.loads(hide_keys(json.dumps([AWKWARD[:kept] + end, "next"])))
        assert (hidden[0][:12], hidden[1]) == ("<SHOP_TOKEN>", "next")
