"""Any table with a column of time stamps and one of durations."""

import re
from collections.abc import Iterator
from pathlib import Path

from harness.errors import InputError
from harness.importers.logs.model import Batch, LogOptions, Reading
from harness.importers.logs.times import Stamps, durations_ms, unit_in_name
from harness.tables.table import open_table


def read(path: Path, time_column: str, options: LogOptions) -> Reading:
    duration_column = options.duration_column
    if not duration_column or duration_column == time_column:
        raise InputError(f"{path}: --time-column needs a --duration-column that differs from it.")
    columns = [time_column, duration_column, *filter(None, [options.name_column])]
    table = open_table(path, columns)
    # Units are read from the names as the file spells them.
    time, duration, *name = (table.columns[table.position(column) or 0] for column in columns)
    unit = options.duration_unit or unit_in_name(duration)

    def batches() -> Iterator[Batch]:
        stamps = Stamps(time, options)
        for rows in table.blocks([time, duration, *name], options.skip_bad_rows):
            names = rows.text(name[0]) if name else None
            yield Batch(stamps.read_ms(rows), durations_ms(rows, duration, unit), names)

    ends = re.search(r"(?i)(^|[\W_])(end|finish|complet)", time)
    reading = Reading("CSV", "end" if ends else "start", batches())
    if not options.time_marks and not re.search(r"(?i)start|arriv|beg[iau]n", time):
        reading.notes.append(
            f"Time stamps are read as the {reading.stamps_mark}s of requests. "
            "--time-marks start or end says which they are."
        )
    return reading
