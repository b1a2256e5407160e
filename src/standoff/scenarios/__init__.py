"""Scenario files in, cases out. Nothing here imports Inspect."""
