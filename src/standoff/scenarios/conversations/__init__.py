"""Conversations: an agent's own prompt and tools, a scripted user, and several actions."""
