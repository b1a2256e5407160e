"""`standoff compare`: whether an agent got worse from one batch to the next."""
