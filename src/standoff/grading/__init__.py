"""A case and a trace in, a diagnosis and its story out. Everything here is pure."""
