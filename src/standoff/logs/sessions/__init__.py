"""Reads the logs that wrap messages in lines or objects of their own."""
