"""`standoff init`: files to start from."""

import json
from collections.abc import Sequence
from pathlib import Path

from standoff.errors import InputError, Place
from standoff.policy.draft_rules import draft_rules
from standoff.scenarios.suite import json_schema

_FILES = Path(__file__).with_name("files")


def write_kit(folder: Path, logs: Sequence[Path] = ()) -> list[Path]:
    """Write the kit into a folder, or nothing at all if any of its files is there already.

    With logs, the audit rules are drafted from them and the sample transcripts are left out.
    """
    kit = {
        folder / file.relative_to(_FILES): file.read_text("utf-8")
        for file in sorted(_FILES.rglob("*.*"))
        if file.parent.name != "__pycache__"  # An installer compiles the sample agent.
    }
    kit[folder / "scenario.schema.json"] = json.dumps(json_schema(), indent=1) + "\n"
    if logs:
        rules = folder / "audit.yaml"
        del kit[folder / "transcripts" / "sample.jsonl"]
        # After a plain `init`, only the sample rules give way, and only if they are unedited.
        if rules.is_file() and rules.read_bytes() == kit[rules].encode():
            rules.write_text(draft_rules(logs), encoding="utf-8", newline="\n")
            return [rules]
        kit = {path: text for path, text in kit.items() if path == rules or not path.exists()}
    for path in kit:
        if path.exists():
            raise InputError(
                "already exists, so nothing was written.", "Name another folder.", Place(str(path))
            )
    if logs:
        kit[folder / "audit.yaml"] = draft_rules(logs)
    # Reports hold transcripts and .env holds keys. A project's own .gitignore is left alone.
    if not (folder / ".gitignore").exists():
        kit[folder / ".gitignore"] = "runs/\naudit-report/\n.env\n"
    for path, text in kit.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="\n")
    return list(kit)
