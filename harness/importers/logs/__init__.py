"""Reads logs of single requests. Most kinds are a `Format`, which is data."""
