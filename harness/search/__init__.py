"""Searches in simulation: for fixes, for the smallest setup, and for the loads that hold."""
