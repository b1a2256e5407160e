"""Files and folders -> transcripts. A format is told by content, never by a file's name."""

from standoff.logs.files.opening import read_transcripts, read_values

__all__ = ["read_transcripts", "read_values"]
