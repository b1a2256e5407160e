"""Scenarios that end in one decision: fixed ones, and families."""
