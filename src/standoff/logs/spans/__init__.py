"""Reads spans, whatever wrote them, into the requests and tool calls of each agent."""
