"""Finds log files, opens them, and splits them into JSON values."""
