"""`--agent`: a Python function as a subject. Nothing here loads Inspect."""
