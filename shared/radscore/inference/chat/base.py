"""What a chat model takes and gives. No repr here shows a prompt or an answer."""

import re
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from radscore.inference.runtime import Runtime


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str = field(repr=False)


@dataclass(frozen=True)
class Tokens:
    """A prompt that must reach the model token for token, past its chat template."""

    ids: tuple[int, ...] = field(repr=False)  # may be empty if a server is to get the text
    text: str = field(repr=False)  # for a server that takes no ids; it adds the first token itself


@dataclass(frozen=True)
class Request:
    prompt: tuple[Message, ...] | Tokens
    max_tokens: int


@dataclass(frozen=True)
class Reply:
    text: str = field(repr=False)
    # "length": cut off by max_tokens or the context. "no room": the prompt alone fills the context.
    # "failed": the server gave no answer, so asking again later may help.
    finish: Literal["stop", "length", "no room", "failed"]
    prompt_tokens: int = 0
    completion_tokens: int = 0
    problem: str = ""  # why it failed, in words that are safe to show


# Each request's place with its reply, as they arrive. Closing it gives up the requests that are left.
Arrivals = Generator[tuple[int, Reply], None, None]


class ChatModel(ABC):
    """Implementations are frozen dataclasses that hold neither weights nor keys."""

    repeatable: ClassVar[bool]  # the same request always gets the same reply

    @abstractmethod
    def settings(self, runtime: Runtime) -> dict[str, object]:
        """All that a reply depends on besides its request, for signatures and cache keys."""

    @abstractmethod
    def replies(self, requests: Sequence[Request], runtime: Runtime) -> Arrivals:
        """Raises ModelError if the model cannot be used."""


def defuse(text: str, control_tokens: Iterable[str]) -> str:
    """Put a space into each control token, so that the text cannot end its turn or open another."""
    # Report generators write <unk> for a rare word, and it controls nothing.
    tokens = [re.escape(token) for token in control_tokens if len(token) > 1 and token != "<unk>"]
    return re.sub(f"(?={'|'.join(tokens)})(.)", r"\1 ", text, flags=re.DOTALL) if tokens else text
