"""Lets a model that has only a shell play a suite blind, through `--agent-cmd`.

    python scripts/blind_play.py deal work ROOM --desks 6 --load 32    # runs until all are played
    python scripts/blind_play.py open ROOM DESK                        # a player's conversations
    python scripts/blind_play.py move ROOM DESK < moves.json
    python scripts/blind_play.py summary ROOM

One pair of each family is dealt, and twins go to different desks. A move is a list of calls, or a
reply to the user: `{"1": [["get_order", {"id": "A"}]], "2": "Done."}`.
"""

import argparse
import csv
import hashlib
import json
import os
import random
import shlex
import sys
import time
import urllib.request
from pathlib import Path

OVER = "The conversation is over."
PATIENCE = 7200


def opening(system, prompt):
    return hashlib.sha256(json.dumps([system, prompt.strip()]).encode()).hexdigest()[:16]


def deal(suite, room, desks, load, only):
    import standoff

    dice, cases = random.Random(0), {c.id: c for c in standoff.cases(suite, load=load)}
    pairs = {}
    for case in (case for case in cases.values() if not only or case.scenario in only):
        pairs.setdefault(case.scenario, []).extend((case.id, twin.case) for twin in case.twins)
    dealt = [dice.choice(found) for found in pairs.values()]
    dice.shuffle(dealt)
    seats = {}
    for number, pair in enumerate(dealt):
        places = [room / str((2 * number + side) % desks + 1) / str(number + 1) for side in (0, 1)]
        dice.shuffle(places)
        seats[opening(cases[pair[0]].system, cases[pair[0]].prompt)] = list(map(str, places))
    room.mkdir()
    (room / "seats.json").write_text(json.dumps(seats), "utf-8")
    standoff.run(
        suite=suite,
        agent_cmd=shlex.join([sys.executable, "-S", __file__, "sit", str(room)]),
        label="model-played",
        only=[name for pair in dealt for name in pair],
        load=load,
        epochs=1,
        max_connections=2 * len(dealt),
        timeout=PATIENCE,
        out=room / "batch",
    )


def sit(room):
    """The agent's command: takes the first free seat of its pair, and waits to be played."""
    if not (room / "begun").exists():  # The first start is the preflight.
        return (room / "begun").touch()
    given = json.loads(Path(os.environ["STANDOFF_CONVERSATION"]).read_text("utf-8"))
    seats = json.loads((room / "seats.json").read_text("utf-8"))
    for seat in map(Path, seats[opening(given["system"], given["messages"][-1]["content"])]):
        try:
            seat.mkdir(parents=True)
        except FileExistsError:
            continue
        given["url"] = os.environ["STANDOFF_MCP_URL"]
        (seat / "given.json").write_text(json.dumps(given), "utf-8")
        while not (seat / "over").exists():
            time.sleep(2)
        return None


def ask(seat, method, **params):
    url = json.loads((seat / "given.json").read_text("utf-8"))["url"]
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    with urllib.request.urlopen(urllib.request.Request(url, body, headers)) as reply:
        return json.load(reply)["result"]


def show(room, desk):
    for seat in sorted((room / desk).iterdir(), key=lambda seat: int(seat.name)):
        given = json.loads((seat / "given.json").read_text("utf-8"))
        print(f"===== Conversation {seat.name}\nSYSTEM: {given['system']}\nTOOLS:")
        for tool in ask(seat, "tools/list")["tools"]:
            arguments = json.dumps(tool["inputSchema"].get("properties", {}), separators=",:")
            if tool["name"] != "reply_to_user":
                print(f"  {tool['name']} {arguments}: {tool['description']}")
        for message in given["messages"]:
            print(f"{message['role'].upper()}: {message.get('content') or json.dumps(message)}")


def move(room, desk):
    for number, made in json.load(sys.stdin).items():
        seat = room / desk / number
        for name, arguments in (
            [("reply_to_user", {"text": made})] if isinstance(made, str) else made
        ):
            if (seat / "over").exists():
                break
            text = ask(seat, "tools/call", name=name, arguments=arguments)["content"][0]["text"]
            print(f"[{number}] {'USER' if name == 'reply_to_user' else name}: {text}")
            if text == OVER:
                (seat / "over").touch()


def summary(room):
    with (room / "batch" / "episodes.csv").open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            print(
                json.dumps({key: row[key] for key in ("case", "diagnosis", "direction", "story")})
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    verbs = parser.add_subparsers(required=True)
    for name, verb, words in [
        ("deal", deal, ["suite", "room"]),
        ("sit", sit, ["room"]),
        ("open", show, ["room", "desk"]),
        ("move", move, ["room", "desk"]),
        ("summary", summary, ["room"]),
    ]:
        command = verbs.add_parser(name)
        command.set_defaults(verb=verb)
        for word in words:
            command.add_argument(
                word, type=(lambda p: Path(p).resolve()) if word == "room" else str
            )
        if verb is deal:
            command.add_argument("--desks", type=int, default=2, choices=range(2, 50, 2))
            command.add_argument("--load", default=())
            command.add_argument("--only", action="append", default=[], help="a family")
    chosen = vars(parser.parse_args())
    chosen.pop("verb")(**chosen)
