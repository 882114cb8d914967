"""Reading a judge's answer. Where the original counts what it cannot read as 0, this gives no verdict."""

import re
from typing import NamedTuple

# GREEN's categories (a) to (f).
ERROR_TYPES = (
    "false_finding",
    "missed_finding",
    "wrong_location",
    "wrong_severity",
    "added_comparison",
    "omitted_comparison",
)
MAX_CHARACTERS = 200_000

_SIGNIFICANT, _MATCHED = "clinically significant errors", "matched findings"
_HEADING = re.compile(
    rf"^[ \t#]*\[({_SIGNIFICANT}|clinically insignificant errors|{_MATCHED})\]:?", re.MULTILINE | re.I | re.A
)
# After a blank line: a heading that is misspelt or the judge's own, above counts that mean something else.
_OTHER_HEADING = re.compile(r"\s*[\[#]|.*(signific|[:\]]\s*$)", re.IGNORECASE)
_CATEGORY = re.compile(r"[- \t]*\(?([a-f]|(?<=\()[1-6])\) (.*)")
_NUMBER = r"([0-9]{1,3})(?: ?\.(?![0-9])|\s*$)"
_COUNT = re.compile(f": {_NUMBER}")
_ANY_COUNTED_LINE = re.compile(r"\([a-z]\) [^:()\n]{1,200}: [0-9]")
_ITEM = re.compile(r"[ \t]*([-*•]|\(?[0-9]+[.)]) ")
# "No mention of the effusion" is an error without a count.
_NOTHING = re.compile(
    r"(None|N/A)\b(?!,? (but|except|other than)\b)|(No|0)\.?$"
    r"|No (clinically )?(significant|error|discrepanc|difference)"
)
_NO_MATCH = re.compile(r"(None|N/A|No (match\w*|finding\w*))\b(?!.*\b(except|other than)\b)", re.IGNORECASE)
_NUMBERED_LIST = re.compile(r"1\. .*\n\s*2\. ")


class Verdict(NamedTuple):
    errors: tuple[int, ...]  # the clinically significant ones, by type
    matched: int
    explanation: str = ""

    @property
    def score(self) -> float:
        return self.matched / (self.matched + sum(self.errors)) if self.matched else 0.0


def parse(answer: str, *, cut_off: bool = False) -> Verdict | None:
    """None unless the significant errors and the matched findings are each given once, with counts."""
    if len(answer) > MAX_CHARACTERS:
        return None
    if cut_off:
        answer = answer.rstrip("0123456789")  # More digits may have been coming.
    # General chat models add Markdown, and some think aloud first.
    text = answer.rpartition("</think>")[2].replace("**", "").replace("```", "")
    if "<think>" in text:
        return None
    explanation, *parts = _HEADING.split(text.rpartition("[Explanation]:")[2])
    sections = {heading.lower(): body.strip() for heading, body in zip(parts[::2], parts[1::2], strict=True)}
    if len(parts) != 2 * len(sections) or not {_SIGNIFICANT, _MATCHED} <= sections.keys():
        return None
    errors, matched = _errors(sections[_SIGNIFICANT]), _matched(sections[_MATCHED])
    return None if errors is None or matched is None else Verdict(errors, matched, explanation.strip())


def _errors(section: str) -> tuple[int, ...] | None:
    lines = _category_lines(section)
    if lines is None or not (lines or _NOTHING.match(section)):
        return None
    if len(_ANY_COUNTED_LINE.findall(section)) > len(lines):
        return None  # An unknown category, or several on one line.
    counts = [0] * len(ERROR_TYPES)
    # The published judge sometimes gives a category twice. The original keeps the line that sorts last.
    for label, rest in sorted(lines):
        stated = rest[rest.find(":") :]
        if count := _COUNT.match(stated):
            counts["abcdef123456".index(label) % len(ERROR_TYPES)] = int(count[1])
        elif not re.fullmatch(r"(None|N/A)\.?", rest.split(":", 1)[-1].strip()):
            return None
    return tuple(counts)


def _category_lines(section: str) -> list[tuple[str, str]] | None:
    """Labels with the rest of their lines. None if a count would be missed, or may not belong here."""
    lines: list[tuple[str, str]] = []
    previous, has_ended = "start", False
    for line in section.splitlines():
        if found := _CATEGORY.match(line):
            if has_ended:
                return None
            lines.append((found[1], found[2]))
        elif not previous.strip() and _OTHER_HEADING.match(line):
            has_ended = True
        elif _COUNT.search(line) and not _ITEM.match(line):
            return None
        previous = line
    # Numbers stand for the categories only where no letter does; otherwise they number a list.
    return [line for line in lines if line[0].isalpha()] or lines


def _matched(section: str) -> int | None:
    first_line = section.partition("\n")[0].strip()
    if count := re.match(_NUMBER, first_line):
        return None if _NUMBERED_LIST.match(section) else int(count[1])
    # "No effusion; No pneumothorax" lists findings without their number.
    return 0 if _NO_MATCH.match(first_line) else None
