"""Results for people: terminal, Markdown, CSV and figure."""
