"""Results for people and for CI: terminal text, HTML, Markdown, CSV, JUnit and charts."""
