"""Holds the model against the example shop. `make proof` runs it."""
