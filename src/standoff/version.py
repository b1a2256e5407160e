"""Version numbers that stored results carry."""

__version__ = "0.1.0"

FORMAT = 1
"""The layout of a batch: its manifest, its summary and our metadata in its logs."""

TASK_VERSION = 1
"""Rises when stored episodes or verdicts cannot stand beside new ones: see docs/development.md."""
