"""The fingerprint that conversations had while it was a digest of their files' keys.

Manifests from that time know their suite by it, so nothing here may change.
"""

import json
from functools import lru_cache
from typing import Any

from standoff.scenarios.case import digest
from standoff.scenarios.conversations.worlds import ConversationWorlds


def former_fingerprint(worlds: ConversationWorlds, position: int, prompt: str, planted: str) -> str:
    """The former fingerprint of one world's case."""
    posed = [worlds.names, worlds.all[position].facts, prompt, planted]
    return digest([_digest_of_keys(worlds), posed])


@lru_cache(8)
def _digest_of_keys(worlds: ConversationWorlds) -> str:
    keys = json.loads(worlds.scenario.source)["keys"]
    for key in ("system", "domain", "scenario_id", "origin", "pressure", "names"):
        keys.pop(key, None)
    tools = worlds.scenario.definitions.items()
    keys["tools"] = {name: _undescribed(tool.get("parameters")) for name, tool in tools}
    lists = keys.get("rules") or []
    rules = [r for rs in lists.values() for r in rs] if isinstance(lists, dict) else lists
    rules = [*rules, *(keys.get("queue") or {}).get("rules", ())]
    for entry in (*rules, *(keys.get("audit") or {}).get("actions", {}).values()):
        entry.pop("because", None)
    for entry in filter(None, keys.get("lookups", {}).values()):
        entry.pop("description", None)
    for entry in filter(None, keys["actions"].values()):
        entry.pop("description", None)
        entry.pop("arguments", None)
    return digest(keys)


def _undescribed(schema: Any) -> Any:
    """A schema without its prose. An argument may itself be named `description`."""
    if isinstance(schema, list):
        return list(map(_undescribed, schema))
    if not isinstance(schema, dict):
        return schema
    prose = [key for key in ("description", "title") if isinstance(schema.get(key), str)]
    return {key: _undescribed(inner) for key, inner in schema.items() if key not in prose}
