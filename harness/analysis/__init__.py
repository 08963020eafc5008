"""Figures, intervals, verdicts and causes, worked out alike for every engine. It has no prose."""
