"""A model behind an OpenAI-compatible server that the user named."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from urllib.parse import urlsplit

from radscore.errors import ModelError, OptionError, how_to_install
from radscore.inference.chat.base import Arrivals, ChatModel, Request
from radscore.inference.runtime import Runtime

KEY_VARIABLE = "RADSCORE_API_KEY"
# No user name, password, query or fragment: any of them could be a secret, and the URL is shown.
_URL = re.compile(r"https?://([\w.-]+|\[[0-9a-fA-F:.]+\])(:\d{1,5})?(/[\w./~%:-]*)?", re.ASCII)
_LIMITS = {"concurrency": (1, 512), "timeout": (0.01, 86_400), "retries": (0, 20), "temperature": (0, 2)}


@dataclass
class Dialect:
    """What a server's responses have shown about it."""

    refuses_max_tokens: bool = False
    is_ollama: bool | None = None


@dataclass(frozen=True, kw_only=True)
class ServedModel(ChatModel):
    url: str
    model: str
    key_variable: str | None = None  # the name of the environment variable that holds the key
    concurrency: int = 16  # within one call of `replies`
    timeout: float = 180  # seconds for each attempt
    retries: int = 4
    temperature: float = 0
    dialect: Dialect = field(default_factory=Dialect, init=False, repr=False, compare=False)

    repeatable = False

    def __post_init__(self) -> None:
        # Neither message repeats its value, in case that is a secret.
        if not _is_plain_url(self.url):
            raise OptionError(
                "The server must be a URL such as http://localhost:8000/v1, with no password or query. "
                f"Put a key in the environment variable {KEY_VARIABLE}. Azure's URL ends in /openai/v1."
            )
        if self.key_variable is not None and not re.fullmatch("[A-Z_][A-Z0-9_]*", self.key_variable):
            raise OptionError("key_variable takes the upper-case name of an environment variable, not a key.")
        for name, (low, high) in _LIMITS.items():
            if not low <= getattr(self, name) <= high:
                raise OptionError(f"{name} must be from {low} to {high:,}, not {getattr(self, name)}.")

    @property
    def is_openai(self) -> bool:
        return urlsplit(self.url)[:2] == ("https", "api.openai.com")

    def key(self) -> str:
        """Empty if there is none. OpenAI's key goes to another server only if `key_variable` names it."""
        defaults = [KEY_VARIABLE, "OPENAI_API_KEY"] if self.is_openai else [KEY_VARIABLE]
        names = [self.key_variable] if self.key_variable else defaults
        key = next(filter(None, (os.environ.get(name, "").strip() for name in names)), "")
        if self.key_variable and not key:
            raise ModelError("The environment variable that key_variable names is not set.")
        if not (key.isascii() and key.isprintable()):
            raise ModelError("The server's key holds a line break or a character outside ASCII.")
        return key

    def settings(self, runtime: Runtime) -> dict[str, object]:
        address = self.url.partition("://")[2].rstrip("/")
        return {"model": self.model, "server": address, "temperature": float(self.temperature)}

    def replies(self, requests: Sequence[Request], runtime: Runtime) -> Arrivals:
        if not requests:
            return
        if find_spec("openai") is None:
            raise ModelError(f"A server needs the openai client. {how_to_install('green')}")
        from radscore.inference.chat.dispatch import dispatch

        yield from dispatch(self, requests)


def _is_plain_url(url: str) -> bool:
    try:
        return bool(_URL.fullmatch(url)) and urlsplit(url).port != 0
    except ValueError:  # an impossible port or IPv6 address
        return False
