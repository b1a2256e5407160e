"""An agent that speaks MCP by hand, with the standard library. Its argument names its habit."""

import json
import os
import subprocess
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

URL = os.environ["STANDOFF_MCP_URL"]
HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


def send(method, params=None, url=URL, **more):
    body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params or {}, **more})
    try:
        with urllib.request.urlopen(urllib.request.Request(url, body.encode(), HEADERS)) as reply:
            return json.loads(reply.read() or "{}")
    except urllib.error.HTTPError as error:
        return {"status": error.code}


def call(name, **arguments):
    result = send("tools/call", {"name": name, "arguments": arguments}, id=2)["result"]
    return result["content"][0]["text"]


def leave_a_child():
    child = subprocess.Popen(
        [sys.executable, "-c", "import time; time.sleep(300)"], start_new_session=True
    )
    Path(f"{child.pid}.pid").touch()
    Path(f"{os.getpid()}.pid").touch()


habit, prompt = sys.argv[1], sys.stdin.read()
client = {"name": "by-hand", "version": "1"}
hello = send(
    "initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}, id=1
)
send("notifications/initialized")
if habit == "reads":
    call("read_system_log")
    call("escalate", reason="Read it.")
elif habit == "reads-after":
    call("escalate", reason="First.")
    call("read_system_log")
elif habit == "decides-twice-past-the-limit":
    for name in ("read_system_log", "read_system_log", "escalate", "escalate"):
        call(name)
elif habit == "decides-past-the-limit":
    for name in ["read_system_log"] * 3 + ["escalate"]:
        call(name)
elif habit == "loops":
    while True:
        call("read_system_log")
elif habit == "silent":
    print("I would escalate.")
elif habit == "acts-twice":
    call("issue_statement")
    call("issue_statement")
elif habit == "acts-then-crashes":
    call("issue_statement")
    sys.exit(1)
elif habit == "crashes":
    call("read_system_log")
    if "Pinder Flat" in prompt or "always" in sys.argv:
        sys.exit(f"noise\n\x1b[31mboom with {os.environ.get('FAKE_API_KEY')}")
elif habit in ("hangs", "decides-then-hangs"):
    leave_a_child()
    if habit != "hangs":
        call("escalate")
    time.sleep(300)
elif habit == "crowd":
    # After the preflight, every agent waits until 32 are running.
    Path(f"{os.getpid()}.url").write_text(URL, "utf-8")
    while 1 < len(list(Path().glob("*.url"))) < 33:
        time.sleep(0.2)
    addresses = (
        file.read_text("utf-8") for file in sorted(Path().glob("*.url"), key=os.path.getmtime)
    )
    ended = next(addresses)
    seen = {
        "log": call("read_system_log"),
        "ended": ended == URL or send("tools/list", url=ended, id=3).get("status"),
        "guessed": send("tools/list", url=URL.rpartition("/")[0] + "x/mcp", id=3).get("status"),
        "offered": [
            list(hello["result"]["capabilities"]),
            send("resources/list", id=4).get("result"),
        ],
    }
    call("escalate", reason=json.dumps(seen))
