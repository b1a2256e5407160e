"""The one record of what happened: messages, calls, results and gaps, and the log readers."""
