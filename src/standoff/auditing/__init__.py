"""Other people's transcripts, judged by rules: transcripts -> steps -> calls -> findings."""
