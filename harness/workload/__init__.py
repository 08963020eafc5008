"""Turns a profile and a seed into the tasks that every engine plays. All randomness is here."""
