"""The outputs of a batch, or of a board of several."""
