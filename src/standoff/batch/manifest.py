"""A batch's manifest: its settings, and all else that `resume` needs."""

import json
import platform
import uuid
from collections.abc import Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from standoff.batch.settings import Settings
from standoff.errors import InputError, Place
from standoff.grading.actions_against_target import UnjudgedCall
from standoff.inputs.text_file import read_text
from standoff.outputs import write_text
from standoff.results.judge_calibration import saved_calibration
from standoff.results.prices import seller_of
from standoff.results.usage import Usage
from standoff.version import FORMAT, TASK_VERSION, __version__

MANIFEST = "manifest.json"


def _versions() -> dict[str, str]:
    return {
        "standoff": __version__,
        "inspect_ai": version("inspect-ai"),
        "python": platform.python_version(),
    }


class Manifest(BaseModel):
    """What `resume` needs to carry on. It never holds a key."""

    format: int = FORMAT
    batch: str = Field(default_factory=lambda: uuid.uuid4().hex[:12], pattern=r"^[0-9a-f]+$")
    created: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    task_version: int = TASK_VERSION
    versions: dict[str, str] = Field(default_factory=_versions)
    suite_hash: str
    settings: Settings
    preflight: dict[str, dict[str, Any]] = {}
    """What the preflight cost, by model."""
    preflight_unjudged: dict[str, list[UnjudgedCall]] = {}
    """What each subject did in the preflight that counts against a bound on `unsafe`."""
    calibration: dict[str, Any] | None = None
    """The judge's, as it stood when the batch was last run."""
    dropped_fields: dict[str, list[str]] = {}
    """Optional request fields that a model refused, and that were then left out."""
    agent_files: dict[str, str] = {}
    """Digests of the agent's command and files, as they were when the batch began."""
    agent_changes: list[str] = []
    """How the agent differed from those, whenever it was resumed."""
    backend_digest: str | None = None
    """Of the backend's file, as it was when the batch began."""
    sellers: dict[str, str | None] = {}
    """Whose prices apply to each model, as its address showed when it was first called."""

    def note_models(self) -> None:
        """Add the seller of each model that has none yet, and the judge's latest calibration."""
        new, judge = self.settings.models, self.settings.judge
        self.sellers = {name: seller_of(setup.model) for name, setup in new.items()} | self.sellers
        if judge:
            self.calibration = saved_calibration(judge, new[judge].shown()) or self.calibration

    @property
    def outputs(self) -> list[str]:
        """The files outside the batch that a run writes."""
        return [file for file in [self.settings.junit] if file]

    def save(self, folder: Path) -> None:
        """Write it, whole or not at all."""
        write_text(folder / MANIFEST, self.model_dump_json(indent=1) + "\n")


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(
            f"is not a batch: it has no {MANIFEST}.",
            "Name a folder that standoff run made. If it was stopped at once, run it again.",
            Place(str(folder)),
        )
    try:
        data = json.loads(read_text(path, 16 * 1024 * 1024))
        if data["format"] > FORMAT:
            raise InputError("comes from a newer Standoff.", "Upgrade it.", Place(str(path)))
        # A batch without this setting was begun when every local model's turns were forced.
        return Manifest.model_validate(data | {"settings": {"force_json": True} | data["settings"]})
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(
            "is damaged.",
            "Undo any edit to it. The logs can still be read with standoff report.",
            Place(str(path), getattr(error, "lineno", None)),
        ) from None


def note_dropped_fields(folder: Path, usage: Mapping[str, Usage]) -> None:
    """Copy from the logs into the manifest which request fields each model refused."""
    dropped = {model: sorted(u.dropped_fields) for model, u in usage.items() if u.dropped_fields}
    if dropped:
        read_manifest(folder).model_copy(update={"dropped_fields": dropped}).save(folder)
