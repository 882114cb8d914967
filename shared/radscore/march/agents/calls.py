"""Getting replies: each distinct call is made once, and its reply is saved as it arrives."""

import hashlib
import json
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

from radscore.annotators.base import describe
from radscore.errors import StorageError
from radscore.files.writing import check_writable
from radscore.inference.chat import ChatModel, Message, Reply, Request, ServedModel
from radscore.inference.progress import progress_bar
from radscore.inference.runtime import Runtime
from radscore.inference.store import Store
from radscore.march.agents.panel import Role
from radscore.march.agents.prompts import Prompt

# With `Call.key` and the payload, this is a stored format: see docs/march.md.
_ENTRY_KIND = "march-reply-1"


@dataclass(frozen=True)
class Call:
    role: Role
    prompt: Prompt = field(repr=False)
    max_tokens: int

    @property
    def key(self) -> bytes:
        return hashlib.sha256(json.dumps([self.max_tokens, *self.prompt]).encode()).digest()

    @property
    def request(self) -> Request:
        turns = (
            Message("assistant" if place % 2 else "user", text) for place, text in enumerate(self.prompt)
        )
        return Request(tuple(turns), self.max_tokens)


@dataclass
class Usage:
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def add(self, reply: Reply) -> None:
        self.calls += 1
        self.prompt_tokens += reply.prompt_tokens
        self.completion_tokens += reply.completion_tokens


class Journal:
    """Replies by model and call: in memory and, if the runtime names a cache, in its store."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self._store = None if runtime.cache is None else Store(runtime.cache)
        self._known: dict[str, dict[bytes, Reply]] = {}
        if self._store:
            # Replies cost money, so an unusable store stops the run now. A look-up would only warn.
            self._store.put(_ENTRY_KIND, {})
            self._store.contents(0)

    def describe(self, model: ChatModel) -> str:
        """Raises if the model's weights or key are missing."""
        if isinstance(model, ServedModel):
            model.key()
        return describe(_ENTRY_KIND, model.settings(self.runtime))

    def replies(self, model: ChatModel, calls: Sequence[Call], new: Usage) -> list[Reply]:
        """`new` is told of each call that really reaches the model."""
        name, keys = self.describe(model), [call.key for call in calls]
        known = self._known.setdefault(name, {})
        if self._store:
            stored = self._store.get(name, set(keys) - known.keys())
            known.update({key: _decoded(payload) for key, payload in stored.items()})
        missing = {key: call for key, call in zip(keys, calls, strict=True) if key not in known}
        order = list(missing)
        requests = [call.request for call in missing.values()]
        title = calls[0].role.title()
        if requests and self._store:
            _check_takes_more(self._store)
        with (
            progress_bar(title, len(requests), unit="calls", enabled=self.runtime.progress) as bar,
            _saving(self._store, name) as save,
            closing(model.replies(requests, self.runtime)) as arriving,
        ):
            for place, reply in arriving:
                save(order[place], reply)
                known[order[place]] = reply
                new.add(reply)
                bar.update()
        return [known[key] for key in keys]


def _check_takes_more(store: Store) -> None:
    check_writable(store.path)
    if not os.access(store.path, os.W_OK):
        raise StorageError(f"Cannot write {store.path}: it is read-only.")


@contextmanager
def _saving(store: Store | None, name: str) -> Iterator[Callable[[bytes, Reply], None]]:
    """Replies that arrive during one write share the next, so a slow disk builds no backlog to lose."""
    unsaved: deque[tuple[bytes, bytes]] = deque()
    writes: deque[Future[None]] = deque()

    def write() -> None:
        if store and unsaved:
            store.put(name, dict(unsaved.popleft() for _ in range(len(unsaved))))

    def save(key: bytes, reply: Reply) -> None:
        if store and reply.finish != "failed":
            unsaved.append((key, _encoded(reply)))
            writes.append(writer.submit(write))
        while writes and writes[0].done():
            writes.popleft().result()

    with ThreadPoolExecutor(1) as writer:
        yield save
    for each in writes:
        each.result()


def _encoded(reply: Reply) -> bytes:
    fields = ("text", "finish", "prompt_tokens", "completion_tokens")
    return json.dumps({name: getattr(reply, name) for name in fields}).encode()


def _decoded(payload: bytes) -> Reply:
    stored = json.loads(payload)
    return Reply(stored["text"], stored["finish"], stored["prompt_tokens"], stored["completion_tokens"])
