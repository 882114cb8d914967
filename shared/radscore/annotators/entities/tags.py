"""From a tag for each token, such as B-ANATOMY, I-ANATOMY or O, to entities."""

from collections.abc import Sequence
from typing import NamedTuple

OUTSIDE = "O"


class Span(NamedTuple):
    start: int
    stop: int
    type: str


def spans(tags: Sequence[str]) -> list[Span]:
    """As in the original, a B tag sets the type, any I tag continues it, and other I tags are ignored."""
    found: list[Span] = []
    for place, tag in enumerate(tags):
        if tag.startswith("B-"):
            found.append(Span(place, place + 1, tag[2:]))
        elif tag != OUTSIDE and found and found[-1].stop == place:
            found[-1] = Span(found[-1].start, place + 1, found[-1].type)
    return found


def original_loses_last(found: Sequence[Span], tags: Sequence[str], end_tag: str) -> bool:
    """It drops an entity that directly follows a tagged token, if I tags run on into the end marker."""
    if not found or found[-1].stop < len(tags) or not end_tag.startswith("I-"):
        return False
    return found[-1].start > 0 and tags[found[-1].start - 1] != OUTSIDE
