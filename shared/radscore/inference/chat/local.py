"""A transformers model in this process, decoded greedily."""

from collections.abc import Sequence
from dataclasses import dataclass

from radscore.inference.chat.base import Arrivals, ChatModel, Request
from radscore.inference.models import loaded
from radscore.inference.runtime import Runtime
from radscore.inference.sources import Source


@dataclass(frozen=True)
class LocalModel(ChatModel):
    source: Source

    repeatable = True

    def settings(self, runtime: Runtime) -> dict[str, object]:
        return {"model": self.source.folder(), "dtype": runtime.dtype}

    def replies(self, requests: Sequence[Request], runtime: Runtime) -> Arrivals:
        from radscore.inference.chat.network import Network
        from radscore.inference.devices import place

        if requests:
            network = loaded(Network, self.source.folder(), place(runtime))
            yield from network.replies(requests, batch_size=runtime.batch_size)
