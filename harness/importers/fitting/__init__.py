"""Turns evidence into a profile."""
