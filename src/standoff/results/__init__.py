"""Logs in, numbers out. Nothing here reads a scenario file or imports Inspect."""
