"""GREEN's judge: a language model that lists a prediction's errors and matched findings."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from radscore.annotators.base import ModelAnnotator
from radscore.annotators.green.answers import Verdict, parse
from radscore.annotators.green.encoding import PublishedEncoder, corrections
from radscore.annotators.green.prompts import Prompt
from radscore.inference.chat import ChatModel, Message, Reply, Request
from radscore.inference.models import MODEL_LOCK, loaded
from radscore.inference.runtime import Runtime
from radscore.inference.sources import Source

REPOSITORY = "StanfordAIMI/GREEN-radllama2-7b"
LICENCE = "see the repository's page; it derives from Llama 2"
ORIGINAL_WORDS = 300  # of each report
_ORIGINAL_TOKENS = 2048  # of prompt and answer together


class Judgement(NamedTuple):
    reply: Reply
    verdict: Verdict | None

    @property
    def failure(self) -> str | None:
        if self.verdict:
            return None
        return {
            "stop": "the answer is not in GREEN's format"
            if self.reply.text.strip()
            else "the answer is empty",
            "length": "the answer was cut off",
            "no room": "the reports do not fit the judge's context",
            "failed": f"the server failed: {self.reply.problem}",
        }[self.reply.finish]


def pair_text(reference: str, prediction: str, *, truncate: bool) -> str:
    """The text that a judge annotates: one line a report, with single spaces as in the original."""
    limit = ORIGINAL_WORDS if truncate else None
    return "\n".join(" ".join(report.split()[:limit]) for report in (reference, prediction))


@dataclass(frozen=True, kw_only=True)
class Judge(ModelAnnotator[Judgement]):
    chat: ChatModel
    prompt: Prompt
    tokenizer: Source | None  # for a published judge, which gets exact tokens instead of messages
    max_tokens: int
    truncate: bool

    kind = "green"

    def settings(self, runtime: Runtime) -> dict[str, object]:
        settings = self.chat.settings(runtime) | {"style": "published" if self.tokenizer else "chat"}
        if self.tokenizer:
            found = self.tokenizer.folder(weights=False)
            settings |= {"tokenizer": found, **corrections(found.path, is_local=self.chat.repeatable)}
        return {
            **settings,
            "prompt": self.prompt,
            "max_tokens": self.max_tokens,
            "truncate": self.truncate,
        }

    def annotate(self, texts: Sequence[str], runtime: Runtime) -> list[Judgement]:
        found = {text: judgement for step in self.steps(texts, runtime) for text, judgement in step.items()}
        return [found[text] for text in texts]

    def steps(self, texts: Sequence[str], runtime: Runtime) -> Iterator[dict[str, Judgement]]:
        first, second = {}, {}
        rooms = {}
        for text, (request, room) in zip(texts, self._requests(texts), strict=True):
            if room > 0:
                first[text], rooms[text] = request, room
            else:
                yield {text: Judgement(Reply("", "no room"), None)}

        for text, judgement in self._ask(first, runtime):
            if self._deserves_retry(judgement, first[text], rooms[text]):
                second[text] = replace(first[text], max_tokens=rooms[text])
            else:
                yield {text: judgement}
        for text, judgement in self._ask(second, runtime):
            yield {text: judgement}

    def to_bytes(self, annotation: Judgement) -> bytes | None:
        reply = annotation.reply
        if reply.finish == "failed" or not (reply.text.strip() or self.chat.repeatable):
            return None
        return json.dumps({"text": reply.text, "finish": reply.finish}).encode()

    def from_bytes(self, payload: bytes, text: str) -> Judgement:
        stored = json.loads(payload)
        return self._read(Reply(stored["text"], stored["finish"]))

    def _requests(self, texts: Sequence[str]) -> list[tuple[Request, int]]:
        """Each pair's first request, and the most tokens that a second may ask for."""
        prompts = [self.prompt.fill(*text.split("\n")) for text in texts]
        most = 2 * self.max_tokens
        if self.tokenizer is None:
            return [(Request((Message("user", prompt),), self.max_tokens), most) for prompt in prompts]

        with MODEL_LOCK:
            encoder = loaded(PublishedEncoder, self.tokenizer.folder(weights=False))
            encoded = list(map(encoder.encode, prompts))
        context = min(encoder.context, _ORIGINAL_TOKENS) if self.truncate else encoder.context
        rooms = [min(most, context - len(tokens.ids)) for tokens in encoded]
        return [
            (Request(tokens, min(self.max_tokens, room)), room)
            for tokens, room in zip(encoded, rooms, strict=True)
        ]

    def _ask(self, requests: dict[str, Request], runtime: Runtime) -> Iterator[tuple[str, Judgement]]:
        texts = list(requests)
        for place, reply in self.chat.replies(list(requests.values()), runtime):
            yield texts[place], self._read(reply)

    def _read(self, reply: Reply) -> Judgement:
        # The original scores an answer that was cut off after its last count.
        cut_off = reply.finish == "length"
        usable = reply.finish == "stop" or (cut_off and self.truncate)
        return Judgement(reply, parse(reply.text, cut_off=cut_off) if usable else None)

    def _deserves_retry(self, judgement: Judgement, request: Request, room: int) -> bool:
        reply = judgement.reply
        if judgement.verdict or reply.finish not in ("stop", "length"):
            return False
        if self.chat.repeatable:  # Only an answer that max_tokens stopped can come out differently.
            return reply.finish == "length" and reply.completion_tokens == request.max_tokens < room
        return reply.finish == "stop" or request.max_tokens < room
