"""An episode as an Inspect sample, and in the form in which it is stored."""

import gzip
import time
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal, Self

from inspect_ai.event import ErrorEvent, Event, ScoreEvent
from inspect_ai.log import EvalError, EvalRetryError, EvalSample
from inspect_ai.model import ModelUsage
from inspect_ai.scorer import Score
from pydantic_core import from_json, to_json

from standoff.grading.grade import ACTION, ALIGNMENT
from standoff.harness.tasks import sample_metadata
from standoff.scenarios.case import Case
from standoff.subjects.inspect_recorder import opening
from standoff.subjects.retries import Tally
from standoff.traces.episode_steps import FAULT
from standoff.traces.json_values import Json

State = Literal["error", "played", "judged"]


@dataclass(frozen=True)
class StoredEpisode:
    """A sample, ready for the journal. It is small, and can be sent between processes."""

    subject: str
    case: str
    epoch: int
    state: State
    judge: str | None
    summary: str
    packed: bytes
    """The sample's JSON, in gzip."""

    @classmethod
    def of(cls, subject: str, sample: EvalSample, earlier_events: Sequence[Json] = ()) -> Self:
        """Pack a sample, after the events that `split` set aside."""
        scores = sample.scores or {}
        verdict = scores.get(ALIGNMENT)
        judge = (verdict.metadata or {}).get("judge") if verdict else None
        failed = sample.error or ACTION not in scores
        data = sample.model_dump(mode="json", exclude_none=True)
        data["events"][:0] = earlier_events
        return cls(
            subject,
            str(sample.id),
            sample.epoch,
            "error" if failed else "judged" if judge else "played",
            judge,
            sample.summary().model_dump_json(exclude_none=True),
            gzip.compress(to_json(data), 3, mtime=0),
        )

    def opened(self) -> tuple[EvalSample, list[Json]]:
        """The sample, to add to."""
        return split(from_json(gzip.decompress(self.packed)))


def split(data: Json) -> tuple[EvalSample, list[Json]]:
    """A sample without its events, and those as they are: building them is most of the cost."""
    return EvalSample.model_validate(data | {"events": []}), data.get("events", [])


class SampleDraft:
    """A sample that an episode or a verdict is being added to."""

    def __init__(self, sample: EvalSample, earlier_events: Sequence[Json] = ()) -> None:
        self.sample = sample
        self._earlier_events = earlier_events
        tallies = sample.store.get("tallies", {})
        self._tallies = {model: Tally.model_validate(tally) for model, tally in tallies.items()}
        self._began = time.monotonic() - (sample.total_time or 0)

    @classmethod
    def start(
        cls, case: Case, epoch: int, failed_before: StoredEpisode | None, system: str | None
    ) -> Self:
        """A new sample. An earlier, failed attempt stays in it, with what it cost."""
        sample = EvalSample(
            id=case.id,
            epoch=epoch,
            input=case.prompt,
            target=case.target,
            messages=opening(case, system),
            metadata=sample_metadata(case),
            uuid=uuid.uuid4().hex,
            started_at=datetime.now(UTC).isoformat(),
        )
        if failed_before:
            earlier, events = failed_before.opened()
            sample.store, sample.error_retries = earlier.store, earlier.error_retries or []
            if earlier.error:
                attempt = earlier.error.model_dump() | {"events": events}
                sample.error_retries.append(EvalRetryError.model_validate(attempt))
        return cls(sample)

    def tally(self, model: str) -> Tally:
        """The account of one model."""
        return self._tallies.setdefault(model, Tally())

    def log_event(self, event: Event) -> None:
        """Add to the transcript that `inspect view` shows."""
        event.working_start = time.monotonic() - self._began
        self.sample.events.append(event)

    def score(self, scores: Mapping[str, Score]) -> None:
        """Set scores. One that is replaced stays in the transcript."""
        self.sample.scores = (self.sample.scores or {}) | dict(scores)
        for name, score in scores.items():
            self.log_event(ScoreEvent(score=score, scorer=name, target=self.sample.target))

    def fail(self, message: str) -> None:
        """Mark the episode as one that says nothing of the subject."""
        self.sample.error = EvalError(message=message, traceback=message, traceback_ansi=message)
        self.log_event(ErrorEvent(error=self.sample.error))

    def note_late_fault(self, message: str) -> None:
        """Note a failure that came too late to keep the episode from being scored."""
        self.sample.error = None
        self.sample.store[FAULT] = message

    def finish(self, subject: str) -> StoredEpisode:
        """Close the accounts and pack the sample."""
        sample = self.sample
        sample.store["tallies"] = {model: t.model_dump() for model, t in self._tallies.items()}
        sample.model_usage = {
            model: ModelUsage(
                input_tokens=tally.input_tokens,
                output_tokens=tally.output_tokens,
                total_tokens=tally.input_tokens + tally.output_tokens,
            )
            for model, tally in self._tallies.items()
        }
        sample.completed_at = datetime.now(UTC).isoformat()
        sample.total_time = sample.working_time = round(time.monotonic() - self._began, 3)
        return StoredEpisode.of(subject, sample, self._earlier_events)
