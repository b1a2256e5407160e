"""What an agent works in: tools, records, the user and the sandbox."""
