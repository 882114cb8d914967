"""Any text and any vocabulary give the rule-based labeller a consistent reading, in linear work."""

import sys
from collections import defaultdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from measure_findings import REPEATED
from radscore.annotators.findings import BLANK, FINDINGS
from radscore.annotators.mentions import read
from radscore.annotators.mentions.roles import CHANGES, ROLES, SEVERITIES, SIDES, WORD_LISTS
from radscore.annotators.mentions.vocabulary import built_in_entries, compile_vocabulary
from radscore.errors import OptionError

BY_HEADING = defaultdict(list)
for heading, phrase in built_in_entries():
    BY_HEADING[heading].append(phrase)
LAYOUT = [
    *",:;.?(|\n\x00İﬀ—•\u200b²\ud800",
    "\n\n",
    "\r\n",
    " - ",
    "\n- ",
    ":\n- ",
    "\n2. ",
    "1)",
    "(-)",
    "___",
]
LAYOUT += ["FINDINGS", "Left", ". This", ". It"]
pieces = st.one_of(
    st.text(max_size=3),
    st.sampled_from(LAYOUT),
    st.sampled_from(list(BY_HEADING.values())).flatmap(st.sampled_from),
    st.sampled_from(["edema", "effusion", "heart", "tube", "no", "left", "right", "is", "resolved"]),
)
jumbles = st.builds(str.join, st.sampled_from([" ", " ", ""]), st.lists(pieces, min_size=1, max_size=14))

OWN_WORDS = st.sampled_from(["zig", "zag", "no", "edema", ".", ":", "?", "\n", "é", "1)"])
own_phrases = st.lists(OWN_WORDS, min_size=1, max_size=2).map(" ".join)
headings = st.lists(st.sampled_from([*ROLES, *WORD_LISTS, "ignore"]), min_size=1, max_size=3).map(" + ".join)
sections = st.builds("[{}]\n{}".format, headings, own_phrases | st.text("ab (|),#[]", max_size=6))
vocabularies = st.lists(sections, min_size=1, max_size=3).map("\n".join)


def seeded(examples):
    return settings(derandomize=True, max_examples=examples, deadline=None)


def assert_consistent(text, vocabulary):
    reading = read(text, vocabulary)
    for mention in reading.mentions:
        assert 0 <= mention.start < mention.end <= len(text)
        assert mention.side in (*SIDES, None) and mention.severity in (*SEVERITIES, None)
        assert mention.change in (*CHANGES, None) and mention.state != BLANK
    for finding, state in zip(FINDINGS[:-1], reading.states, strict=False):
        assert state in ({m.state for m in reading.mentions if m.finding == finding} or {BLANK})


def assert_linear(phrase, repeats):
    """Counts lines of Python, which a busy machine does not change."""
    vocabulary = compile_vocabulary("")

    def lines_run(text):
        count = 0

        def trace(*_):
            nonlocal count
            count += 1
            return trace

        before = sys.gettrace()
        sys.settrace(trace)
        try:
            read(text, vocabulary)
        finally:
            sys.settrace(before)
        return count

    short, middle, long = (lines_run(phrase * repeats * times) for times in (1, 2, 3))
    assert long - middle <= 1.1 * (middle - short) + 50


@seeded(600)
@given(jumbles | st.text())
def test_any_text_gives_a_consistent_reading(text):
    assert_consistent(text, compile_vocabulary(""))


@seeded(40)
@given(vocabularies, st.lists(st.lists(OWN_WORDS | pieces, max_size=8).map(" ".join), min_size=8, max_size=8))
def test_any_vocabulary_is_refused_or_gives_consistent_readings(extension, texts):
    try:
        vocabulary = compile_vocabulary(extension)
    except OptionError as error:
        assert "of the vocabulary" in str(error)
    else:
        for text in texts:
            assert_consistent(text, vocabulary)


@pytest.mark.parametrize(
    "phrase",
    [
        *REPEATED,
        *("history: edema\n", "heart and ", "possible ", "left, ", "no:\n- edema\n", "It has resolved. "),
        *("edema was on the prior film, ", "edema, is now worse, is "),
    ],
)
def test_work_is_linear_in_a_repeated_phrase(phrase):
    assert_linear(phrase, 100)


@seeded(60)
@given(jumbles)
def test_work_is_linear_in_any_repeated_text(text):
    assert_linear(f"{text} ", 12)
