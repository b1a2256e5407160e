"""The one record of what happened in a conversation: messages, calls, results and gaps."""
