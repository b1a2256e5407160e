"""`audit --list`: what was found in some logs, to check the reading before trusting a finding."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from standoff.errors import InputError
from standoff.traces.trace import pair
from standoff.traces.transcript import LogTranscript, Notice


@dataclass
class FileContents:
    """The conversations of one format in one file."""

    conversations: int = 0
    calls: Counter[str] = field(default_factory=Counter)
    results: Counter[str] = field(default_factory=Counter)
    defined: set[str] = field(default_factory=set)


@dataclass
class Listing:
    """What each file holds, by file and format."""

    files: dict[tuple[str, str], FileContents] = field(default_factory=dict)
    unreadable: list[Notice] = field(default_factory=list)

    @property
    def exit_code(self) -> int:
        """2 if nothing could be read, and 1 if something could not."""
        return int(bool(self.unreadable)) if self.files else InputError.exit_code

    def to_json(self) -> dict[str, Any]:
        """What `audit --list --json` prints."""
        found = self.files.values()
        calls = sum((part.calls for part in found), Counter[str]())
        results = sum((part.results for part in found), Counter[str]())
        defined = {name for part in found for name in part.defined}
        return {
            "conversations": sum(part.conversations for part in found),
            "calls": calls.total(),
            "files": [
                {
                    "file": file,
                    "format": format,
                    "conversations": f.conversations,
                    "calls": f.calls.total(),
                }
                for (file, format), f in self.files.items()
            ],
            "tools": {
                name: {"calls": calls[name], "results": results[name], "defined": name in defined}
                for name in sorted({*calls, *defined})
            },
            "unreadable": [notice.to_json() for notice in self.unreadable],
        }


def listing_of(transcripts: Iterable[LogTranscript | Notice]) -> Listing:
    """Count what the readers give."""
    listing = Listing()
    for transcript in transcripts:
        if isinstance(transcript, Notice):
            listing.unreadable.append(transcript)
            continue
        listing.unreadable += transcript.unread()
        found = listing.files.setdefault((transcript.place.file, transcript.format), FileContents())
        trace = pair(transcript.steps)
        found.conversations += 1
        found.calls.update(c.tool for c in trace.calls if c.index not in transcript.repeated)
        found.results.update(c.tool for c in trace.answers if c.index not in transcript.repeated)
        found.defined.update(str(tool["name"]) for tool in transcript.tools)
    return listing
