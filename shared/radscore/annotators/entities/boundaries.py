"""Where medspaCy's PyRuSH lets a sentence begin and end, in the usual layouts of reports.

Patterns are tried only at the ends of words, so that a long run of white space costs no more than its length.
"""

import re


def _after_words(*patterns: str) -> re.Pattern[str]:
    # None matches the space between two ordinary words, and saying so first halves the time.
    return re.compile(rf"(?=[\s*])(?<=\S)(?!(?<=[a-z,]) [a-z])(?:{'|'.join(patterns)})")


def _not_after(*texts: str) -> str:
    return "".join(f"(?<!{text})" for text in texts)


_GAP = r"[^\S\n]"
_ITEM = rf"\d\.{_GAP}+[A-Z]"
_OPENER = r"(?:The|He|His|Her|She|We|Our|They|Their|I|My|But|Now|This|That|this|that|they|their|we|but) "
_SECTION = r"(?:FINDINGS|Findings|INDICATION|Indication|REASON|Reason):"
_NO_TITLE = _not_after(r"\b[Dd]r\.", r"\b[Mm][rs]\.", r"\b[Mm]rs\.")
_NO_JOINING_WORD = _not_after(" and", " or", " as", " in", " for", " the")
_LIST_NUMBERS = (r"\n\d\.", r"\n\d\d\.", r"\. \d\.", r"\.  \d\.")
_NO_LIST_NUMBER = rf"(?:{_not_after(*_LIST_NUMBERS)}|(?!{_GAP}+[A-Z]))"

# Each matches up to a sentence's first character.
_BEGINNING = _after_words(
    # After punctuation.
    rf"(?<=[a-z\d)]\.){_NO_LIST_NUMBER}(?<!\n \d\.){_GAP}+(?=[A-Z])",
    rf"(?:(?<=[A-Z]{{3}}\.)|(?<=[a-z]{_GAP}\.)){_GAP}+(?=[A-Z][a-z])",
    r"(?<=[a-z]{2}\.)\s+(?=[a-z])",
    rf'(?<=\.){_NO_LIST_NUMBER}(?<!\n \d\.)(?:[\s•]+(?={_OPENER}|")|{_GAP}+(?=The|\d\.{_GAP}*[A-Z]))',
    rf'(?<=[a-z]\."){_GAP}+(?=[A-Z])',
    rf"(?<=[?!]){_GAP}+(?=[A-Z][a-z]|\d)",
    # Before a bullet or a section within a line.
    rf"(?:(?<=[a-z])|(?<=[a-z]\.)){_GAP}+(?=-{_GAP}+[A-Z])",
    rf"(?:(?<=[a-z])|(?<=[a-z]{{2}}\.))\s+(?=\d\){_GAP}+[A-Z])",
    r"\s+(?=FINDINGS:)",
    # On a new line, depending on how the last one ended.
    rf"(?<=[a-z]\.){_GAP}*\n\s*(?=\d+(?:{_GAP}|[a-z]))",
    r"(?<=[a-z]{2}\.)\n+(?=\d)",
    r"(?<=[a-z]\.)\n+(?=\()",
    rf"(?<=[a-z]:)(?:{_GAP}*\n+(?=\S)|\n+{_GAP}+(?=[a-z]))",
    rf"(?<=[A-Z\d]:){_GAP}*\n+(?=\d)",
    r"(?<=[A-Z]{3}:)\n+(?=[a-z])",
    # On any new line.
    rf"(?={_GAP}*\n)\s+(?=[A-Z]|{_ITEM})",
    rf'\s+(?<=\n)(?="[A-Z]|[-#*] [A-Za-z]|-[A-Za-z]|\d+[.)]{_GAP}*[A-Za-z]|[a-z]{{2,}}:)',
    r"\s+(?<=\n)\*\*(?=[A-Z\d])",
    rf"\s+(?<=\n\n)(?=\(|\d+{_GAP}|[*•]{_GAP}+[A-Z])",
)
# Each matches after a sentence's last character.
_END = _after_words(
    # After punctuation.
    rf"(?<=\.){_NO_TITLE}{_NO_LIST_NUMBER}"
    rf"(?:(?<=\S\.)(?= )|(?<=[^\W_]\.|[)\]]\.)(?=\n)|(?=[\s•]+{_OPENER}|{_GAP}+{_ITEM}))",
    rf"(?<=[a-z]{_GAP}\.)(?={_GAP}+[A-Z][a-z])",
    rf'(?<=[a-z]\.")(?={_GAP}+[A-Z])',
    r"(?<=[^\W_]\?)(?=\s)",
    rf"(?<=[^\W_]:)(?={_GAP}*\n)",
    rf"(?<=:)(?=\*\*(?:\n\n|{_GAP}+\n\s))",
    # Before a bullet or a section within a line.
    rf"(?<=[a-z])(?={_GAP}+-{_GAP}+[A-Z])",
    r"(?:(?<=[a-z\d])|(?<=[A-Z]{2}))(?=\s+\d\d?\)(?![.,]))",
    rf"(?=\s+{_SECTION})",
    # At the end of a line.
    rf"(?<!:\*\*)(?={_GAP}*\n\n)",
    rf"(?<=[a-z]{{2}})(?:{_NO_JOINING_WORD}(?={_GAP}*\n+[A-Z])|(?=\n+ [A-Z]))",
    r"(?<=[a-z])(?=\n- [A-Za-z])",
    rf"(?<=[^\W_])(?={_GAP}+\n+\d\d?\.{_GAP}+[A-Za-z])",
    rf"(?={_GAP}+\n+- |\n+{_ITEM}|{_GAP}*\n+[A-Z](?:[a-z]+|[A-Z]+):)",
)
_FIRST = re.compile(r"[A-Z\d]")
_PARAGRAPH_OR_ITEM = re.compile(rf"{_GAP}*\n\n|(?<=\.){_GAP}+(?={_ITEM})")


def possible_beginnings(text: str) -> list[int]:
    return [0] * bool(_FIRST.match(text)) + [match.end() for match in _BEGINNING.finditer(text)]


def possible_ends(text: str) -> list[int]:
    return [match.start() for match in _END.finditer(text)]


def is_wide_break(text: str, end: int, beginning: int) -> bool:
    """Whether a blank line, or the space before a list number, is all that lies between the two."""
    match = _PARAGRAPH_OR_ITEM.match(text, end)
    return match is not None and match.end() == beginning
