"""A sample agent, with its prompt, its tools and a conversation that tests it."""
