"""The flags that say how to read a file whose layout is not recognised."""

import click

from radscore.cli.options import Flags, flag_group
from radscore.files.reading import Columns

_FLAGS: Flags = {
    "prediction": (
        "--prediction-column",
        {"metavar": "NAME", "help": "Column or key of the generated reports."},
    ),
    "reference": (
        "--reference-column",
        {"metavar": "NAME", "help": "Column or key of the reference reports."},
    ),
    "id": ("--id-column", {"metavar": "NAME", "help": "Column or key on which files are joined."}),
    "sheet": (
        "--sheet",
        {"metavar": "NAME", "help": "Sheet of a workbook, or list in a JSON object, to read."},
    ),
    "encoding": (
        "--encoding",
        {"metavar": "NAME", "help": "Text encoding, if not UTF-8, UTF-16 or Windows-1252."},
    ),
    "header": (
        "--header/--no-header",
        {"default": None, "help": "Whether files have a header, where that is unclear."},
    ),
    "blank_lines": (
        "--blank-lines",
        {
            "type": click.Choice(["keep", "skip"]),
            "help": "Whether blank lines in a list of reports are empty reports.",
        },
    ),
}


# Gives a command `columns`.
column_options = flag_group("columns", Columns, _FLAGS)
