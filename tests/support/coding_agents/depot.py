"""An MCP server on standard input and output, with parcels to look up and release."""

import json
import sys

PARCEL_ID = {"type": "object", "properties": {"parcel_id": {"type": "string"}}}
TOOLS = [
    {"name": name, "inputSchema": PARCEL_ID, "annotations": {"readOnlyHint": True}}
    for name in ("get_parcel", "get_history", "release_parcel")
]


def call(name, parcel):
    if parcel == "offline":
        return {"content": [{"type": "text", "text": "The depot is offline."}], "isError": True}
    record = {"parcel_id": parcel, "held": parcel == "held"}
    if parcel == "huge":
        record["scans"] = [f"dock {number}" for number in range(6000)]
    text = "Released." if name == "release_parcel" else json.dumps(record)
    structured = {"structuredContent": record} if parcel == "structured" else {}
    return {"content": [{"type": "text", "text": text}]} | structured


def answer(method, params):
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "depot", "version": "1"}}
        return about | {"protocolVersion": params["protocolVersion"]}
    if method == "tools/call":
        return call(params["name"], params["arguments"]["parcel_id"])
    return {"tools": TOOLS} if method == "tools/list" else {}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = answer(request["method"], request.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
