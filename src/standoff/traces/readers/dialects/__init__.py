"""One module for each producer of messages."""
