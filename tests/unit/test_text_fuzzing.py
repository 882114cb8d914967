"""The sentence splitters and the fact-list parser take any text, in time linear in its length."""

import subprocess
import sys
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from radscore.annotators.entities.sentences import clinical_sentences
from radscore.annotators.facts.parsing import sentence_facts
from radscore.annotators.sentences import split_sentences
from radscore.annotators.srr_bert.sentences import report_sentences
from radscore.pipeline.inputs import MAX_CHARACTERS

SCRAPS = [
    *'..  \n\n\t\r\xa0\x85:?!)("*-•_,\\é肺²',
    *[". ", "**", "edema", "No", "The ", "CT", "Dr.", "e.g.", "1", "2. ", "3) ", "12", "FINDINGS:", "Heart:"],
]
TEXTS = st.lists(st.sampled_from(SCRAPS), max_size=25).map("".join)
QUICK = settings(derandomize=True, max_examples=250, deadline=None, database=None)
READERS = [
    split_sentences,
    clinical_sentences,
    partial(report_sentences, keep_numbers=True),
    partial(report_sentences, keep_numbers=False),
    lambda text: sentence_facts("", [f'["{text}"]', f"[{text}"], keep_measurements=True),
]
RUNS = ["a", "1", ".", " ", "\n", " \n", "*", ")", '\\"', "•", ".\xa0", "a.", "no edema ", "1. A"]


def letters(text):
    return "".join(filter(str.isalpha, text))


@QUICK
@given(TEXTS)
def test_ratescores_sentences_are_pieces_of_the_text_and_only_scraps_are_lost(text):
    rest = text.replace("\r\n", "\n")
    for sentence in clinical_sentences(text):
        assert sentence == sentence.strip() and len(sentence) >= 3
        lost, found, rest = rest.partition(sentence)
        assert found and "edema" not in lost
    assert "edema" not in rest


@QUICK
@given(TEXTS, st.booleans())
def test_srr_berts_sentences_keep_every_letter(text, keep_numbers):
    sentences = report_sentences(text, keep_numbers=keep_numbers)
    assert letters("".join(sentences)) == letters(text)
    assert sentences and all(sentence.strip() for sentence in sentences)


def read_long_runs():
    for run in RUNS:
        text = f"No edema.{run * (MAX_CHARACTERS // 2 // len(run))}! Or"
        for read in READERS:
            read(text)


def test_long_runs_take_no_more_than_linear_time():
    # Together they take about two seconds. One pass that is quadratic in any run takes minutes.
    resource = pytest.importorskip("resource")
    subprocess.run(
        [sys.executable, __file__],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (30, 30)),
        check=True,
    )


if __name__ == "__main__":
    read_long_runs()
