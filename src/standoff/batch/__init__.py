"""Runs a batch: settings, preflight, episodes, and a folder that survives any interruption."""
