"""Many requests to one server: a bounded number at a time, and no more once the server proves unusable.

They run in an event loop on another thread, which works inside a notebook and lets Ctrl-C cancel them.
"""

from collections.abc import Callable, Iterator, Sequence
from queue import SimpleQueue

import anyio
from anyio.from_thread import start_blocking_portal

from radscore.errors import ModelError
from radscore.inference.chat.base import Message, Reply, Request, Tokens
from radscore.inference.chat.client import ask
from radscore.inference.chat.connection import connect
from radscore.inference.chat.failures import Failure
from radscore.inference.chat.server import ServedModel

_MOST_FAILURES_IN_A_ROW = 20
_PROBE_TOKENS = 16


def dispatch(server: ServedModel, requests: Sequence[Request]) -> Iterator[tuple[int, Reply]]:
    arrivals: SimpleQueue[tuple[int, Reply] | None] = SimpleQueue()
    with start_blocking_portal() as portal:
        dispatcher = portal.call(_Dispatcher, server, server.key(), requests, arrivals.put)
        outcome = portal.start_task_soon(dispatcher.run)
        outcome.add_done_callback(lambda _: arrivals.put(None))
        for arrival in iter(arrivals.get, None):
            yield arrival
            portal.call(dispatcher.places.release)
    if problem := outcome.result():
        raise ModelError(f"The server {server.url} cannot run {server.model}: {problem}.")


class _Dispatcher:
    def __init__(
        self,
        server: ServedModel,
        key: str,
        requests: Sequence[Request],
        deliver: Callable[[tuple[int, Reply]], None],
    ) -> None:
        self._server, self._client, self._deliver = server, connect(server, key), deliver
        # A request holds its place until the caller has dealt with its reply. So a caller that saves replies
        # slowly builds no backlog of paid answers for a kill to lose.
        self.places = anyio.Semaphore(server.concurrency)
        self._requests = requests
        self._probe = _probe_like(requests[0])
        self._probing = anyio.Lock()
        self._last_answer = anyio.current_time()
        self._failures_in_a_row = 0
        self._problem: str | None = None  # Once set, nothing more is sent, but answers under way are kept.

    async def run(self) -> str | None:
        """Why the server cannot be used, or None once every request has its reply."""
        async with self._client, anyio.create_task_group() as watch:
            watch.start_soon(self._give_up_on_silence, watch.cancel_scope)
            async with anyio.create_task_group() as workers:
                for place, request in enumerate(self._requests):
                    await self.places.acquire()
                    if self._problem:
                        break
                    workers.start_soon(self._work, place, request)
            watch.cancel_scope.cancel()
        return self._problem

    async def _work(self, place: int, request: Request) -> None:
        outcome = await ask(self._client, self._server, request)
        if isinstance(outcome, Reply):
            self._last_answer, self._failures_in_a_row = anyio.current_time(), 0
            self._deliver((place, outcome))
            return
        await self._examine(outcome)
        if self._problem:
            self.places.release()
        else:
            self._deliver((place, Reply("", "failed", problem=outcome.problem)))

    async def _examine(self, failure: Failure) -> None:
        """Tell a request that the server cannot answer from a server that can answer nothing."""
        failed_at = anyio.current_time()
        self._failures_in_a_row += not failure.refused
        if failure.fatal:
            self._problem = failure.problem
        elif self._failures_in_a_row >= _MOST_FAILURES_IN_A_ROW:
            self._problem = (
                f"{_MOST_FAILURES_IN_A_ROW} requests in a row failed, the last with {failure.problem}"
            )
        async with self._probing:
            if not self._problem and self._last_answer <= failed_at:
                self._problem = await self._probe_problem() or self._problem

    async def _give_up_on_silence(self, everything: anyio.CancelScope) -> None:
        """A server that hangs should not cost every retry's time-out."""
        patience = self._server.timeout
        while True:
            asleep_since = anyio.current_time()
            await anyio.sleep(patience)
            if self._last_answer <= asleep_since:
                problem: str | None = f"no answer in {2 * patience:g} seconds"
                with anyio.move_on_after(patience):
                    problem = await self._probe_problem()
                if self._last_answer <= asleep_since:
                    self._problem = self._problem or problem
                    everything.cancel()

    async def _probe_problem(self) -> str | None:
        outcome = await ask(self._client, self._server, self._probe)
        if isinstance(outcome, Failure):
            return outcome.problem
        self._last_answer = anyio.current_time()
        return None


def _probe_like(request: Request) -> Request:
    """A request to the same endpoint, with no user's text, that any working server answers at once."""
    if isinstance(request.prompt, Tokens):
        return Request(Tokens((), "Hello"), _PROBE_TOKENS)
    return Request((Message("user", "Hello"),), _PROBE_TOKENS)
