"""Turns the records of jobs into the `Tasks` and `Totals` that every engine gives."""
