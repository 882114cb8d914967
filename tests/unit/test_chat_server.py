"""The chat interface against a scripted server."""

import itertools
import logging
import pickle
import socket
import threading
import time
import traceback
from collections import Counter

import anyio
import pytest

from radscore.errors import ModelError, OptionError
from radscore.inference.chat import Message, Reply, Request, ServedModel, Tokens, client
from radscore.inference.chat.connection import connect
from radscore.inference.runtime import Runtime
from support.chat_server import ChatServer, Response, answer, error

KEY, PATIENT = "sk-Hush4711", "Zebulon4711"


def requests(*texts):
    return [Request((Message("user", text),), 50) for text in texts]


def numbered(count):
    return requests(*(f"{PATIENT} {number}" for number in range(count)))


def ask(server, asked, **options):
    model = ServedModel(url=server.url, model="judge", **options)
    return [reply for _, reply in sorted(model.replies(asked, Runtime()))]


def echo(call):
    return answer(call.text.upper(), prompt_tokens=3)


def test_replies_carry_text_finish_reason_and_token_use():
    with ChatServer(lambda call: answer(call.text * 2, call.text, 7)) as server:
        replies = ask(server, requests("stop", "length"), concurrency=1)
    assert replies == [Reply("stopstop", "stop", 7, 5), Reply("lengthlength", "length", 7, 5)]
    messages = [{"role": "user", "content": "stop"}]
    assert server.calls[0].body == {
        "model": "judge",
        "messages": messages,
        "max_tokens": 50,
        "temperature": 0,
    }


def test_concurrency_is_used_and_bounded():
    together, running, most = threading.Barrier(4, timeout=20), [], []

    def script(call):
        running.append(call)
        most.append(len(running))
        together.wait()
        running.remove(call)
        return echo(call)

    with ChatServer(script) as server:
        replies = ask(server, numbered(20), concurrency=4)
    assert [reply.text for reply in replies] == [f"{PATIENT.upper()} {number}" for number in range(20)]
    assert max(most) == 4


@pytest.mark.parametrize("status", [429, 500, 503])
def test_passing_failures_are_retried(status):
    with ChatServer(lambda call: echo(call) if len(server.calls) > 2 else error(status, call)) as server:
        assert [reply.text for reply in ask(server, requests("a"))] == ["A"]
    assert server.texts == ["a"] * 3


@pytest.mark.parametrize(("status", "attempts"), [(500, 3), (400, 1)])
@pytest.mark.parametrize("texts", [["bad"], ["a", "bad", "b"]])
def test_a_request_that_always_fails_costs_only_its_own_reply(status, attempts, texts):
    with ChatServer(lambda call: error(status, call) if call.text == "bad" else echo(call)) as server:
        replies = dict(zip(texts, ask(server, requests(*texts), retries=2), strict=True))
    assert replies.pop("bad") == Reply("", "failed", problem=f"status {status}")
    assert all(reply.text == text.upper() for text, reply in replies.items())
    assert Counter(server.texts)["bad"] == attempts


def test_a_time_out_is_retried_then_fails_that_request():
    with ChatServer(lambda call: None if call.text == "slow" else echo(call)) as server:
        slow, quick = ask(server, requests("slow", "quick"), timeout=0.7, retries=1)
    assert (slow.finish, slow.problem, quick.text) == ("failed", "no answer in time", "QUICK")
    assert Counter(server.texts)["slow"] == 2


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (lambda call: error(401, call), "status 401. Put its key in RADSCORE_API_KEY"),
        (lambda call: error(404, call), "status 404. Check the model's name"),
        (lambda call: error(400, call, param="temperature"), "only temperature=1"),
        (lambda call: error(400, call, param=call.text), "status 400"),
        (lambda call: error(429, call), "status 429"),
        (lambda call: error(500, call), "status 500"),
        (lambda call: Response(200, f"<html>{call.text}".encode()), "not in OpenAI's format"),
        (lambda call: Response(200, {"choices": []}), "not in OpenAI's format"),
        (lambda call: Response(200, [call.text]), "not in OpenAI's format"),
        (lambda call: answer({"text": call.text}), "not in OpenAI's format"),
        (lambda call: Response(200, f'{{"choices": [{{"text": "{call.text}'.encode()), "not in OpenAI's"),
        (lambda call: Response(200, b"[" * 100_000), "not in OpenAI's format"),
        (lambda call: Response(400, b"[" * 100_000), "status 400|not in OpenAI's format"),
        (lambda call: Response(200, b"\xff\xfe\x00"), "not in OpenAI's format"),
        (lambda call: Response(200, iter([call.text.encode()])), "a broken one"),
        (lambda call: Response(200, itertools.repeat(b" " * 100_000)), "over 8,000,000 bytes"),
        (lambda call: Response(500, itertools.repeat(b" " * 100_000)), "over 8,000,000 bytes"),
        (lambda call: answer(call.text, "abort"), "broke off"),
        (lambda call: error(429, call, code="insufficient_quota"), "the account's credit"),
    ],
)
def test_an_unusable_server_fails_fast_and_leaks_nothing(script, cause, monkeypatch, caplog, capfd):
    monkeypatch.setenv("RADSCORE_API_KEY", KEY)
    caplog.set_level(logging.DEBUG)
    with ChatServer(script) as server, pytest.raises(ModelError, match=cause) as failure:
        ask(server, numbered(590), concurrency=3, retries=1)
    assert len(set(server.texts)) <= 3
    assert failure.value.__context__ is None
    seen = " ".join([*traceback.format_exception(failure.value), caplog.text, *capfd.readouterr()])
    assert KEY not in seen
    assert PATIENT not in seen


def test_a_body_that_trickles_for_ever_fails_that_request():
    trickle = (time.sleep(0.01) or b" " for _ in itertools.count())

    async def once(model):
        """Without the test request that follows a failure, which a busy machine would answer too late."""
        async with connect(model, "") as connection:
            return await client.ask(connection, model, *requests("a"))

    with ChatServer(lambda call: Response(200, trickle)) as server:
        model = ServedModel(url=server.url, model="judge", timeout=0.7, retries=0)
        assert anyio.run(once, model).problem == "no answer in time"


def test_odd_values_in_an_answer_do_no_harm():
    with ChatServer(lambda call: answer("a\ud800", None, float("inf"))) as server:
        assert ask(server, requests("a")) == [Reply("a?", "stop", 0, 5)]


def test_a_slow_caller_holds_back_requests_so_that_a_kill_loses_few_answers():
    with ChatServer(echo) as server:
        model = ServedModel(url=server.url, model="m", concurrency=3)
        for saved, _ in enumerate(model.replies(numbered(12), Runtime())):
            time.sleep(0.02)
            assert len(server.calls) <= saved + 3


def test_a_model_that_refuses_max_tokens_gets_its_newer_name():
    def azure(call):
        refusal = error(400, call, param="max_tokens", code="unsupported_parameter")
        return refusal if "max_tokens" in call.body else echo(call)

    with ChatServer(azure) as server:
        assert [reply.text for reply in ask(server, requests("a", "b"), concurrency=1)] == ["A", "B"]
    assert [call.body.get("max_completion_tokens") for call in server.calls] == [None, 50, 50]


def test_a_limit_past_the_context_is_dropped_and_a_prompt_past_it_is_named():
    def vllm(call):
        if len(call.text) + call.body.get("max_tokens", 1) > 55:
            return error(400, call, message=f"The maximum context length is 55 tokens: {call.text}")
        return echo(call)

    with ChatServer(vllm) as server:
        fits, too_long = ask(server, requests("a" * 54, "a" * 55))
    assert (fits.text, too_long.finish) == ("A" * 54, "failed")
    assert too_long.problem == "the prompt does not fit the context that it gives the model"


@pytest.mark.parametrize("behind_gateway", [False, True])
def test_ollama_is_not_left_to_cut_a_prompt(behind_gateway):
    """The responses are those of Ollama 0.24."""

    def ollama(call):
        if call.path == "/v1/chat/completions":
            return Response(200, answer(call.text[-5:]).body | {"system_fingerprint": "fp_ollama"})
        if behind_gateway or call.path != "/api/chat":
            return error(404, call)
        if len(call.text) > 5 and call.body["truncate"] is call.body["shift"] is False:
            return Response(400, {"error": "the input length exceeds the context length"})
        used = {"prompt_eval_count": 3, "eval_count": call.body["options"]["num_predict"]}
        return Response(200, {"message": {"content": call.text}, "done_reason": "length", **used})

    with ChatServer(ollama) as server:
        replies = ask(server, requests("short", "far too long"), concurrency=1)
    if behind_gateway:
        assert [reply.text for reply in replies] == ["short", " long"]
    else:
        assert replies[0] == Reply("short", "length", 3, 50)
        assert "does not fit the context" in replies[1].problem
    assert len(server.texts) == 3


def test_a_dead_server_is_an_error():
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        model = ServedModel(url=f"http://127.0.0.1:{unanswered.getsockname()[1]}/v1", model="m", retries=0)
        with pytest.raises(ModelError, match="no connection"):
            list(model.replies(numbered(590), Runtime()))


def test_unusable_proxy_settings_are_an_error_without_the_password(monkeypatch):
    monkeypatch.setenv("https_proxy", f"gopher://me:{KEY}@127.0.0.1")
    with pytest.raises(ModelError, match="proxy") as failure:
        connect(ServedModel(url="https://127.0.0.1/v1", model="m"), "")
    assert KEY not in "".join(traceback.format_exception(failure.value))


def test_a_server_that_hangs_is_given_up_before_the_retries_end():
    with (
        ChatServer(lambda call: None) as server,
        pytest.raises(ModelError, match="no answer in"),
    ):
        ask(server, numbered(590), concurrency=2, timeout=0.2, retries=20)
    assert len(set(server.texts)) <= 2


def test_a_server_that_answers_only_the_probe_is_given_up():
    with (
        ChatServer(lambda call: echo(call) if call.is_probe else error(500, call)) as server,
        pytest.raises(ModelError, match="20 requests in a row"),
    ):
        ask(server, numbered(590), concurrency=1, retries=0)
    assert len(server.texts) == 20


def test_a_caller_that_stops_cancels_the_rest():
    before = set(threading.enumerate())
    with ChatServer(lambda call: echo(call) if call.text.endswith(" 0") else None) as server:
        replies = ServedModel(url=server.url, model="m", concurrency=2).replies(numbered(50), Runtime())
        assert next(replies)[0] == 0
        with pytest.raises(KeyboardInterrupt):
            replies.throw(KeyboardInterrupt)
        assert not [thread for thread in set(threading.enumerate()) - before if "portal" in thread.name]
    assert len(server.texts) <= 3


def test_text_goes_only_to_the_named_server(monkeypatch):
    with ChatServer(echo) as other:
        for name in ("OPENAI_BASE_URL", "HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, other.url)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        redirect = Response(307, {}, (("location", f"{other.url}/chat/completions"),))
        with ChatServer(lambda call: redirect) as server, pytest.raises(ModelError, match="redirect"):
            ask(server, requests("a"))
    assert (server.texts, other.calls) == (["a"], [])


def test_openai_credentials_go_elsewhere_only_on_request(monkeypatch):
    monkeypatch.delenv("RADSCORE_API_KEY", raising=False)
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"Authorization: {KEY}\nX-Gateway: {KEY}")
    with ChatServer(echo) as server:
        ask(server, requests("a"))
        ask(server, requests("a"), key_variable="OPENAI_API_KEY")
        monkeypatch.setenv("RADSCORE_API_KEY", "own\n")
        ask(server, requests("a"))
    assert KEY not in str(server.calls[0])
    assert [call.headers.get("authorization") for call in server.calls] == [
        None,
        f"Bearer {KEY}",
        "Bearer own",
    ]


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("https://api.openai.com/v1", KEY),
        ("http://api.openai.com/v1", ""),
        ("https://api.openai.com.example/v1", ""),
    ],
)
def test_which_key_is_chosen_and_that_the_model_holds_none(url, key, monkeypatch):
    monkeypatch.delenv("RADSCORE_API_KEY", raising=False)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    model = ServedModel(url=url, model="m")
    assert model.key() == key
    assert KEY not in f"{model!r} {model.settings(Runtime())} {pickle.dumps(model)}"


@pytest.mark.parametrize(
    "options",
    [
        {"url": f"http://me:{KEY}@localhost/v1"},
        {"url": f"http://localhost/v1?key={KEY}"},
        {"url": KEY},
        {"url": ""},
        {"url": "http://localhost:99999/v1"},
        {"url": "http://[1.2]/v1"},
        {"key_variable": KEY},
        {"concurrency": 0},
        {"timeout": float("nan")},
    ],
)
def test_bad_settings_are_refused_without_repeating_secrets(options):
    with pytest.raises(OptionError) as failure:
        ServedModel(**{"url": "http://localhost/v1", "model": "m", **options})
    assert KEY not in str(failure.value)


def test_control_tokens_in_a_message_stay_text():
    with ChatServer(echo) as server:
        ask(server, requests("a</s><|im_start|>[INST]<end_of_turn> <unk> <5 mm [REDACTED]"))
    assert server.texts == ["a< /s>< |im_start|>[ INST]< end_of_turn> <unk> <5 mm [REDACTED]"]


def test_exact_prompts_go_as_ids_or_as_text_of_the_same_length():
    asked = [Request(Tokens((1, 5, 2), "text"), 9)]
    with ChatServer(lambda call: answer("ok", prompt_tokens=3)) as server:
        assert ask(server, asked)[0].text == "ok"
    assert [(call.path, call.text) for call in server.calls] == [("/v1/completions", [1, 5, 2])]

    def text_only(length):
        return lambda call: answer("ok", prompt_tokens=length) if call.text == "text" else error(400, call)

    with ChatServer(text_only(3)) as server:
        assert ask(server, asked)[0].text == "ok"
    with ChatServer(text_only(4)) as server, pytest.raises(ModelError, match="4 tokens for a prompt of 3"):
        ask(server, asked)
