"""Reads large delimited and line-based files as people save them, a block at a time."""
