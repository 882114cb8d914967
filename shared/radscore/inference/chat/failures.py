"""Why a request failed, in radscore's words. A server's own may quote the prompt, so they are never shown."""

import re
from typing import NamedTuple

import openai

from radscore.inference.chat.connection import MAX_BYTES, OversizedError
from radscore.inference.chat.server import KEY_VARIABLE

_ADVICE = {
    401: f"Put its key in {KEY_VARIABLE}, or name the variable that holds it as key_variable",
    402: "Check the account's credit",
    403: "Check that the key may use this model",
    404: "Check the model's name, and the URL, which usually ends in /v1",
    405: "Check the URL, which usually ends in /v1",
}
# By the error's `param` or `code`.
_HINTS = {
    "temperature": "; this model may take only temperature=1",
    "model": "; check the model",
    "max_tokens": "; lower max_tokens",
    "max_completion_tokens": "; lower max_tokens",
    "insufficient_quota": "; check the account's credit",
    "content_filter": "; its content filter refused the prompt",
}
_REFUSED = (400, 413, 422)
_ABOUT_CONTEXT = re.compile(r"context[ _](length|size|window)|max_model_len")


class Failure(NamedTuple):
    problem: str
    fatal: bool = False  # every other request would fail too
    refused: bool = False  # the server turned down this request as it stands


def explain(error: Exception) -> Failure:
    if isinstance(error, openai.APIStatusError):
        return _by_status(error)
    if isinstance(error, openai.APITimeoutError):
        return Failure("no answer in time")
    if isinstance(error, openai.APIConnectionError):
        return Failure("no connection, a broken one, or an untrusted certificate")
    if isinstance(error, OversizedError):
        return Failure(f"an answer of over {MAX_BYTES:,} bytes")
    return Failure("an answer that is not in OpenAI's format")


def exceeds_context(error: openai.APIStatusError) -> bool:
    return error.status_code in _REFUSED and bool(_ABOUT_CONTEXT.search(error.response.text))


def _by_status(error: openai.APIStatusError) -> Failure:
    status = error.status_code
    if status < 400:
        return Failure(
            f"status {status}, a redirect, which is never followed. Give the final URL", fatal=True
        )
    if status in _ADVICE:
        return Failure(f"status {status}. {_ADVICE[status]}", fatal=True)
    if exceeds_context(error):
        return Failure("the prompt does not fit the context that it gives the model", refused=True)
    hint = _HINTS.get(str(error.param)) or _HINTS.get(str(error.code), "")
    return Failure(f"status {status}{hint}", refused=status in _REFUSED)
