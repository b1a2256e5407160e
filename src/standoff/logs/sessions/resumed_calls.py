"""A resumed session's file repeats the calls of the first, which must count only once."""

from collections.abc import Iterator
from dataclasses import replace

from standoff.logs.sessions.entries import SessionTranscript
from standoff.logs.temp_database import TempDatabase
from standoff.traces.transcript import LogTranscript


class SeenCalls(TempDatabase):
    """The calls of the sessions that were read so far."""

    SCHEMA = "create table calls (digest integer primary key)"

    def mark(self, session: SessionTranscript) -> Iterator[LogTranscript]:
        """The transcript with its repeated calls marked, unless it has no others."""
        transcript, origins = session
        calls = {i: s for i, s in enumerate(transcript.steps) if s.kind in ("call", "unread")}
        digests = {
            i: hash((origins[s.id], s.tool, s.text)) for i, s in calls.items() if s.id in origins
        }
        query = "select 1 from calls where digest=?"
        repeated = transcript.repeated.union(i for i in digests if self.one(query, digests[i]))
        for digest in digests.values():
            self.store.execute("insert or ignore into calls values (?)", [digest])
        if not calls or not repeated.issuperset(calls):
            yield replace(transcript, repeated=repeated)
