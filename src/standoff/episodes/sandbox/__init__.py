"""Serves records from a container that the agent's own container can only reach over HTTP."""
