"""Bytes to lines of text."""

import io
import re
from collections.abc import Iterator
from functools import partial

from radscore.errors import InputError, OptionError
from radscore.files.reading import limits

BLOCK_BYTES = 1 << 20
_UNMARKED = ["utf-8", "windows-1252"]
# Nearly any bytes are valid Windows-1252, but Western text has none of these.
_NOT_WESTERN = re.compile(
    rb"""(?=[\x80-\xff])(?:
        (?: ([\x80-\x9f\xa1-\xff]) (?!\1) ){4}  # a Cyrillic, Greek or Asian word, not a row of dots or dashes
        | [\xa1\xa3][\xa1-\xfe]  # the signs of GBK and EUC
        | [\xc2\xc3][\x80-\xbf] | \xe2[\x80-\xbf]{2}  # UTF-8, in a file that is partly something else
    )""",
    re.VERBOSE,
)


def read_lines(file: io.BufferedReader, name: str, *, encoding: str | None, longest: int) -> Iterator[str]:
    """The file's lines, each ending in one line feed whatever system wrote them."""
    fix = "If it is text, give its encoding with --encoding, such as utf-16, shift_jis or windows-1252."
    encoding, number = encoding or marked_encoding(file.peek(4)), 0
    try:
        for block in [_in_encoding(file, encoding)] if encoding else _unmarked_blocks(file, name, longest):
            with block:
                for line in iter(partial(block.readline, longest + 1), ""):
                    number += 1
                    if "\0" in line:
                        raise InputError(
                            f"{name}, line {number}: holds a NUL byte, as binary files do. {fix}"
                        )
                    if len(line) > longest:
                        raise limits.exceeded(f"{name}, line {number}", longest, "bytes in a line")
                    # Files joined with `cat` have a byte-order mark wherever a part begins.
                    yield line.removeprefix("\ufeff")
    except UnicodeError:
        cause = f"is not {encoding} text" if encoding else "is not UTF-8, and does not read as Windows-1252"
        raise InputError(f"{name}: {cause}. {fix}") from None


def marked_encoding(start: bytes) -> str | None:
    """The encoding that a byte-order mark names."""
    from bs4.dammit import EncodingDetector

    return EncodingDetector.strip_byte_order_mark(start[:4].ljust(4))[1]


def _in_encoding(file: io.BufferedReader, encoding: str) -> io.TextIOWrapper:
    try:
        return io.TextIOWrapper(file, encoding)
    except LookupError:
        raise OptionError(f"Unknown text encoding {encoding!r}.") from None


def _unmarked_blocks(file: io.BufferedReader, name: str, longest: int) -> Iterator[io.TextIOWrapper]:
    from bs4 import UnicodeDammit

    # `read` would wait for a pipe to fill the block, deaf to a signal that came meanwhile.
    while block := file.read1(BLOCK_BYTES):
        # Where lines end in a carriage return alone, the rest of the file is one block.
        most = limits.BYTES if b"\r" in block else longest
        block += (rest := file.readline(most))
        if len(rest) == most:
            raise limits.exceeded(name, most, "bytes in a line")
        encoding = UnicodeDammit(block, user_encodings=_UNMARKED).original_encoding
        # Any other encoding is the library's guess.
        if encoding not in _UNMARKED or (encoding != "utf-8" and _NOT_WESTERN.search(block)):
            raise UnicodeError
        yield io.TextIOWrapper(io.BytesIO(block), encoding)
