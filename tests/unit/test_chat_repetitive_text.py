"""A model that repeats one phrase. Quadratic time would exceed the limit here."""

import json
import signal
from contextlib import contextmanager

import pytest

from radscore.annotators.green.answers import parse
from radscore.march.agents.answers import UnusableError, parse_stance
from radscore.march.agents.prompts import data

ERRORS, MATCHED = "[Clinically Significant Errors]:\n", "\n\n[Matched Findings]:\n"
PHRASES = [" ", "\n", "[", "{", '{"a":', "(a) ", ": ", "\n\n:", "\n1. ", "No ", "<", MATCHED]


@contextmanager
def cpu_limit(seconds):
    previous = signal.signal(signal.SIGVTALRM, lambda *_: pytest.fail("Over the limit of CPU time."))
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


@pytest.mark.parametrize("phrase", PHRASES)
def test_190_kb_of_one_phrase_is_read_in_one_pass(phrase):
    text = phrase * (190_000 // len(phrase))
    with cpu_limit(10):
        assert parse(text) is None
        assert parse(f"{ERRORS}x{text}x{MATCHED}1.") is None
        for answer in (f"{ERRORS}(a) x: 1.{text}x{MATCHED}2.", f"{ERRORS}(a) x: 1.{MATCHED}2.{text}x"):
            assert (parse(answer) or ((1, 0, 0, 0, 0, 0), 2))[:2] == ((1, 0, 0, 0, 0, 0), 2)
        for answer in (text, f'{{"stance": {text}}}', json.dumps({"stance": text})):
            with pytest.raises(UnusableError):
                parse_stance(answer, labels=[])
        assert data("draft", text).count("<") == 2
