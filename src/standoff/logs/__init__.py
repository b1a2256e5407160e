"""Reads other people's logs as transcripts. A format is known by content, never by file name."""

from standoff.logs.reading import read_transcripts, read_values

__all__ = ["read_transcripts", "read_values"]
