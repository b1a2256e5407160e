"""Reads the files that people write: text in any usual encoding, YAML and `.env`."""
