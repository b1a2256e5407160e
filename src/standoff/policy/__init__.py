"""A rules file, and what it makes of each call in a trace."""
