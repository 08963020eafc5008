"""Prints sentences, tables and code so that they suit the terminal, or the pipe."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.text import Text

from harness.report.blocks import Listing, Paragraph
from harness.report.tables import Entry, Sheet
from harness.report.text import plain, plain_lines

STYLES = {
    "backed": "bold green",
    "inconclusive": "bold yellow",
    "refuted": "bold red",
    "failed": "bold magenta",
    "agrees": "bold green",
    "disagrees": "bold red",
}
_ASCII = str.maketrans({"≤": "<=", "≥": ">=", "≈": "~", "×": "x", "…": "...", "–": "-", "µ": "u"})
_GAP = "  "
_WIDEST_PROSE = 100


class Screen:
    """Standard output. Nothing given to it is read as markup."""

    def __init__(self) -> None:
        self._console = Console(soft_wrap=True)
        self._width = self._console.width if self._console.is_terminal else None

    def blank(self) -> None:
        self._console.print()

    def show(self, blocks: Iterable[Paragraph | Sheet | Listing]) -> None:
        """Each after a blank line."""
        for block in blocks:
            self.blank()
            match block:
                case Paragraph():
                    self.paragraph(block)
                case Sheet():
                    self.table(block)
                case Listing():
                    self.say((block.title, "bold"))
                    self.verbatim(block.code)

    def paragraph(self, block: Paragraph, indent: int = 0) -> None:
        self.say((block.lead, "bold"), block.text, indent=indent)

    def say(self, *parts: str | tuple[str, str], indent: int = 0) -> None:
        """A paragraph of words, or of (words, style). Only a terminal gets it wrapped."""
        styled = [(part, "") if isinstance(part, str) else part for part in parts]
        text = Text(" ").join(Text(self._shown(words), style) for words, style in styled if words)
        lines: Sequence[Text] = [text]
        if self._width:
            room = max(min(self._width, _WIDEST_PROSE) - indent, 1)
            lines = list(text.wrap(self._console, room))
        for line in lines:
            line.rstrip()
            self._console.print(Text(" " * indent) + line)

    def verbatim(self, code: str) -> None:
        """Never wrapped or indented, so that it can be pasted."""
        self._console.print(Text(self._encodable(plain_lines(code).rstrip())))

    def table(self, sheet: Sheet) -> None:
        """Leaves out optional columns to fit. If the rest do not fit, stacks each row."""
        if sheet.title:
            self.say((sheet.title, "bold"))
        header = [Entry(column.label) for column in sheet.columns]
        cells = [[self._cell(entry) for entry in row] for row in (header, *sheet.rows)]
        widths = {
            at: max(each.cell_len for each in part)
            for at, part in enumerate(zip(*cells, strict=True))
        }
        spare = [at for at, column in enumerate(sheet.columns) if column.optional]
        while spare and not self._fits(widths):
            del widths[spare.pop()]
        if self._fits(widths):
            self._aligned(sheet, cells, widths)
        else:
            self._stacked(sheet)
        if sheet.notes:
            self.say((" ".join(sheet.notes), "dim"))

    def _fits(self, widths: dict[int, int]) -> bool:
        return (
            not self._width or sum(widths.values()) + len(_GAP) * (len(widths) - 1) <= self._width
        )

    def _aligned(self, sheet: Sheet, cells: list[list[Text]], widths: dict[int, int]) -> None:
        for row in cells:
            for at, width in widths.items():
                row[at].align("right" if sheet.columns[at].numeric else "left", width)
            line = Text(_GAP, "bold" if row is cells[0] else "").join(row[at] for at in widths)
            line.rstrip()
            self._console.print(line)

    def _stacked(self, sheet: Sheet) -> None:
        for first, *others in sheet.rows:
            self.say((first.text, "bold"))
            for column, entry in zip(sheet.columns[1:], others, strict=True):
                if not column.optional:
                    self.say(f"{column.label}:", (entry.text, STYLES.get(entry.tone, "")), indent=2)

    def _cell(self, entry: Entry) -> Text:
        return Text(self._shown(entry.text), STYLES.get(entry.tone, ""))

    def _shown(self, text: str) -> str:
        return self._encodable(plain(text))

    def _encodable(self, text: str) -> str:
        encoding = self._console.encoding
        if encoding.startswith("utf"):
            return text
        return text.translate(_ASCII).encode(encoding, "backslashreplace").decode(encoding)
