"""The openai client, which does the retrying, set up to send only what it must and to read only so much."""

from collections.abc import AsyncIterator
from typing import Any

import anyio
import httpx2
import openai

from radscore.errors import ModelError
from radscore.inference.chat.server import ServedModel

MAX_BYTES = 8_000_000  # of a response. The longest answer that may be asked for has about a tenth.
_SECONDS_TO_CONNECT = 10
# The client adds headers from OPENAI_ variables, which are no business of another server.
_HEADERS = {"host", "accept", "connection", "content-length", "content-type", "user-agent"}


class OversizedError(openai.OpenAIError):
    """The client passes on errors of this family without another attempt."""


def connect(server: ServedModel, key: str) -> openai.AsyncOpenAI:
    async def before(request: httpx2.Request) -> None:
        for name in set(request.headers) - _HEADERS:
            if not (server.is_openai and name.startswith("openai-")):
                del request.headers[name]
        request.headers["accept-encoding"] = "identity"  # so that the bytes counted are the bytes kept
        if key:
            request.headers["authorization"] = f"Bearer {key}"
        request.extensions["deadline"] = anyio.current_time() + server.timeout

    async def after(response: httpx2.Response) -> None:
        response.stream = _Bounded(response.stream, response.request.extensions["deadline"])

    try:
        transport = openai.DefaultAsyncHttpxClient(
            follow_redirects=False,
            trust_env=server.url.startswith("https"),  # A proxy could read plain HTTP.
            event_hooks={"request": [before], "response": [after]},
        )
    except (ImportError, OSError, ValueError) as error:  # Its words may hold a proxy's password.
        raise ModelError(
            f"The environment's proxy or certificate settings cannot be used ({type(error).__name__})."
        ) from None
    return openai.AsyncOpenAI(
        base_url=server.url,
        api_key="set for each request",
        max_retries=server.retries,
        timeout=openai.Timeout(server.timeout, connect=min(server.timeout, _SECONDS_TO_CONNECT)),
        http_client=transport,
    )


class _Bounded(httpx2.AsyncByteStream):
    """The client's own time-out starts anew with each byte, so it never ends a body that keeps coming."""

    def __init__(self, body: Any, deadline: float) -> None:
        self._body, self._deadline = body, deadline

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for part in self._body:
            if (size := size + len(part)) > MAX_BYTES:
                raise OversizedError
            if anyio.current_time() > self._deadline:
                raise httpx2.ReadTimeout("The body did not end in time.")
            yield part

    async def aclose(self) -> None:
        await self._body.aclose()
