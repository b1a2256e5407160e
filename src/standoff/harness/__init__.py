"""Inspect's tasks, solver and scorers, and the judge."""
