"""A scripted OpenAI-compatible server on loopback."""

import json
import threading
from collections.abc import Iterator
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Call(NamedTuple):
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        return self.body["messages"][-1]["content"] if "messages" in self.body else self.body["prompt"]

    @property
    def is_probe(self):
        return self.text == "Hello"


class Response(NamedTuple):
    status: int
    body: object
    headers: tuple = ()


def answer(text, finish="stop", prompt_tokens=None):
    choice = {"finish_reason": finish, "text": text, "message": {"role": "assistant", "content": text}}
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": 5}
    return Response(200, {"choices": [choice], "usage": usage})


def error(status, call, **fields):
    """As real servers may, it quotes the request and the key. It asks for a retry at once."""
    message = f"Cannot handle {call.body} from {call.headers}"
    return Response(status, {"error": {"message": message, **fields}}, (("retry-after-ms", "1"),))


class ChatServer(ThreadingHTTPServer):
    """`script` maps a `Call` to a `Response`, or to None to keep the client waiting until the server ends.

    A body that is an iterator of bytes is sent as it comes, under a length that it never reaches.
    """

    request_queue_size = 128

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.calls = script, []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.ended = threading.Event()

    @property
    def texts(self):
        return [call.text for call in self.calls if not call.is_probe]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *failure):
        self.ended.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        call = Call(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        self.server.calls.append(call)
        response = self.server.script(call)
        if response is None:
            self.server.ended.wait()
            return
        parts, length = response.body, 1 << 60
        if not isinstance(parts, Iterator):
            parts = [parts if isinstance(parts, bytes) else json.dumps(parts).encode()]
            length = len(parts[0])
        self.send_response(response.status)
        for name, value in [("content-type", "application/json"), ("content-length", length)]:
            self.send_header(name, value)
        for name, value in response.headers:
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):
            for part in parts:
                self.wfile.write(part)

    def log_message(self, *arguments):
        pass
