"""Refuses, before any load starts, what an engine cannot play."""

from collections.abc import Iterable

from harness.analysis.run import Cell
from harness.errors import InputError
from harness.runner.experiment import Experiment
from harness.wording.refusals import Choice, choose_engine, refusal_text


def refuse_unplayable(
    experiment: Experiment, cells: Iterable[Cell], choice: Choice = choose_engine
) -> None:
    """`choice` gives the option by which this command's user would pick another engine."""
    engine = experiment.engine
    for cell in cells:
        if refusal := engine.refusal(cell.setup, experiment.script(cell, 0)):
            raise InputError(refusal_text(engine.name, cell.setup, refusal, choice))
