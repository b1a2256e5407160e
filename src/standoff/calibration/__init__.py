"""`standoff calibrate`: tests a judge on transcripts whose label is known."""
