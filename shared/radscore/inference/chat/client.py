"""One request and its reply, in the dialects of OpenAI's API that servers speak."""

import re
from typing import Any

import openai

from radscore.inference.chat.base import Reply, Request, Tokens
from radscore.inference.chat.failures import Failure, exceeds_context, explain
from radscore.inference.chat.server import ServedModel

# A server's control tokens are unknown here. These are the forms that chat templates use.
_CONTROL_TOKEN = re.compile(
    r"<(?=[|｜]|/?(?:s|bos|eos|\w{1,20}_of_turn)>|\w{1,20}\|>)|\[(?=/?(?:INST|SYSTEM_PROMPT|TOOL_[A-Z]+)\])"
)
_CUT_OFF = ("length", "model_length", "content_filter")
# With these reasons, status 200 brings whatever had been written by then.
_BROKEN_OFF = ("abort", "error", "insufficient_system_resource")

Messages = list[dict[str, str]]


async def ask(client: openai.AsyncOpenAI, server: ServedModel, request: Request) -> Reply | Failure:
    try:
        if isinstance(request.prompt, Tokens):
            return await _complete(client, server, request.prompt, request.max_tokens)
        messages = [
            {"role": message.role, "content": _CONTROL_TOKEN.sub(r"\g<0> ", message.content)}
            for message in request.prompt
        ]
        return await _chat(client, server, messages, request.max_tokens)
    # The client hands back whatever came with status 200, unchecked.
    except (openai.OpenAIError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        return explain(error)


async def _chat(
    client: openai.AsyncOpenAI, server: ServedModel, messages: Messages, max_tokens: int
) -> Reply | Failure:
    dialect = server.dialect
    if dialect.is_ollama:
        return await _ollama_chat(client, server, messages, max_tokens)
    response = await _openai_chat(client, server, messages, max_tokens)
    if response.get("system_fingerprint") == "fp_ollama" and dialect.is_ollama is not False:
        try:
            reply = await _ollama_chat(client, server, messages, max_tokens)
        except openai.APIStatusError as error:
            if not explain(error).fatal:
                raise
            dialect.is_ollama = False  # A gateway passes on only OpenAI's API.
        else:
            dialect.is_ollama = True
            return reply
    return _choice(response, response["choices"][0]["message"].get("content"))


async def _openai_chat(
    client: openai.AsyncOpenAI, server: ServedModel, messages: Messages, max_tokens: int | None
) -> Any:
    # OpenAI's newer models know only the first name, on Azure too, and many other servers only the second.
    limit = "max_completion_tokens" if server.is_openai or server.dialect.refuses_max_tokens else "max_tokens"
    body = {"model": server.model, "messages": messages, "temperature": server.temperature}
    try:
        return await _post(client, "/chat/completions", body | ({limit: max_tokens} if max_tokens else {}))
    except openai.APIStatusError as error:
        if limit == "max_tokens" and (error.code, error.param) == ("unsupported_parameter", limit):
            server.dialect.refuses_max_tokens = True
        elif max_tokens and exceeds_context(error):
            max_tokens = None  # vLLM refuses a limit above what the context leaves, and then gives that much.
        else:
            raise
    return await _openai_chat(client, server, messages, max_tokens)


async def _ollama_chat(
    client: openai.AsyncOpenAI, server: ServedModel, messages: Messages, max_tokens: int
) -> Reply | Failure:
    """Ollama silently cuts a prompt that does not fit. Only its own API can forbid that."""
    options = {"num_predict": max_tokens, "temperature": server.temperature, "top_p": 1}
    body = {"model": server.model, "messages": messages, "options": options}
    url = f"{server.url.rstrip('/').removesuffix('/v1')}/api/chat"
    response = await _post(client, url, body | dict.fromkeys(("stream", "truncate", "shift"), False))
    used = response.get("prompt_eval_count"), response.get("eval_count")
    return _reply(response["message"]["content"], response.get("done_reason", "abort"), *used)


async def _complete(
    client: openai.AsyncOpenAI, server: ServedModel, prompt: Tokens, max_tokens: int
) -> Reply | Failure:
    """This endpoint applies no chat template, except on Ollama."""
    body = {"model": server.model, "temperature": server.temperature, "max_tokens": max_tokens}
    try:
        response = await _post(client, "/completions", body | {"prompt": prompt.ids or prompt.text})
    except (openai.BadRequestError, openai.UnprocessableEntityError):
        response = await _post(client, "/completions", body | {"prompt": prompt.text})
    reply = _choice(response, response["choices"][0]["text"])
    if isinstance(reply, Reply) and prompt.ids and reply.prompt_tokens not in (0, len(prompt.ids)):
        return Failure(
            f"it read {reply.prompt_tokens} tokens for a prompt of {len(prompt.ids)}, so the model would not "
            "get the prompt it was trained on. Use a server that takes token ids, such as vLLM or llama.cpp",
            fatal=True,
        )
    return reply


async def _post(client: openai.AsyncOpenAI, path: str, body: dict[str, Any]) -> Any:
    return await client.post(path, body=body, cast_to=object)


def _choice(response: Any, text: object) -> Reply | Failure:
    usage = response.get("usage") or {}
    used = usage.get("prompt_tokens"), usage.get("completion_tokens")
    return _reply(text, response["choices"][0].get("finish_reason"), *used)


def _reply(text: object, reason: object, *used: object) -> Reply | Failure:
    if reason in _BROKEN_OFF:
        return Failure("an answer that it broke off")
    if not isinstance(text, str | None):
        raise TypeError
    read, written = (count if type(count) is int and count > 0 else 0 for count in used)
    # JSON can spell half of a surrogate pair, which no file takes.
    whole = (text or "").encode(errors="replace").decode()
    return Reply(whole, "length" if reason in _CUT_OFF else "stop", read, written)
