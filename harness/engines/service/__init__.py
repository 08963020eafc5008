"""Plays a profile against the user's own service, which is started afresh for each run."""
