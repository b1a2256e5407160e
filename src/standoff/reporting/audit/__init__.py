"""The outputs of an audit."""
