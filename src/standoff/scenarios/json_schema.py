"""The JSON Schema of scenario files, for editors."""

from typing import Any

from pydantic import TypeAdapter

from standoff.scenarios.conversations.schema import ConversationFile
from standoff.scenarios.decisions.schema import FamilyFile, FixedFile


def json_schema() -> dict[str, Any]:
    """The schema of a scenario file of any kind."""
    schema = TypeAdapter[Any](ConversationFile | FamilyFile | FixedFile).json_schema()
    for kind in (ConversationFile, FamilyFile, FixedFile):
        own = schema["$defs"][kind.__name__]
        # An included file may hold any of the keys.
        own["anyOf"] = [{"required": own.pop("required")}, {"required": ["include"]}]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
