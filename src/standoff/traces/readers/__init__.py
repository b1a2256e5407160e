"""Files and folders -> transcripts. A format is told by content, never by a file's name."""

from standoff.traces.readers.files import read_transcripts, read_values

__all__ = ["read_transcripts", "read_values"]
