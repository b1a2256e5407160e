"""Producers that wrap their messages in a log of their own, one module each."""
