"""Which of the agents' answers are used."""

import json
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from radscore.march.agents.answers import STANCES, UnusableError, parse_revision, parse_ruling, parse_stance

LABELS = ["image-1", "image-2"]
STANCE = {"stance": "add", "confidence": 3, "reason": "Seen.", "proposal": "Add it.", "evidence": ["image-2"]}
CHANGE = {"change": "Add it.", "evidence": ["image-1"], "from": ["image-1"]}
REPORT = {"report": "New.", "changes": [CHANGE], "findings": ["It."], "questions": [], "close": False}
TEXT = json.dumps(STANCE)
stance = partial(parse_stance, labels=LABELS)
revision = partial(parse_revision, draft="Old.", labels=LABELS)
ruling = partial(parse_ruling, before="Old.", proposals=LABELS, may_close=True)


@pytest.mark.parametrize(
    "answer",
    [
        f"```json\n{TEXT}\n```",
        f"Here it is: {TEXT} Thank you.",
        f'<think>Maybe {{"stance": "agree"}}?</think>{TEXT}',
        TEXT.replace('"stance": "add"', '"Stance": " ADD"'),
        json.dumps({**STANCE, "confidence": "3", "evidence": "Image-2", "extra": 1}),
        json.dumps({**STANCE, "evidence": ["image-2", "image-2"]}),
    ],
)
def test_harmless_variation_is_read(answer):
    assert stance(answer) == stance(TEXT)
    assert (stance(answer).kind, stance(answer).confidence, stance(answer).evidence) == (
        "add",
        3,
        ("image-2",),
    )


@pytest.mark.parametrize(
    ("parse", "answer", "problem"),
    [
        *((stance, text, "JSON") for text in ("", "I agree.", TEXT[:-1], TEXT * 2, f"<think>{TEXT}", "} {")),
        pytest.param(stance, '{"a":' * 100_000 + "}", "JSON", id="deep"),
        pytest.param(
            stance, f'{TEXT[:-1]}, "extra": {"[" * 10}{"]" * 10}}}', "JSON", id="deep in a spare key"
        ),
        (stance, TEXT[:-1] + ', "STANCE": "agree"}', "repeated"),
        *((stance, {**STANCE, "stance": kind}, "stance") for kind in ("disagree", "agree or add", ["agree"])),
        *((stance, {**STANCE, "confidence": value}, "confidence") for value in (0, 4, 0.9, True, None, [1])),
        *((stance, {**STANCE, "evidence": value}, "evidence") for value in ([], ["text-1"], [1], {"a": 1})),
        (stance, {**STANCE, "stance": "agree"}, "must be empty"),
        (stance, {**STANCE, "proposal": "None."}, "proposal"),
        (stance, {**STANCE, "reason": "..."}, "reason"),
        (revision, {**REPORT, "report": "\ud800 x"}, "report"),
        (revision, {**REPORT, "report": {"lung": "Clear."}}, "report"),
        (revision, {**REPORT, "changes": []}, "was changed"),
        (revision, {**REPORT, "changes": ["Added it."]}, "objects"),
        (ruling, {**REPORT, "changes": [{**CHANGE, "from": ["F9.1"]}]}, "not given"),
        (ruling, {**REPORT, "close": "no"}, "close"),
    ],
)
def test_what_is_refused(parse, answer, problem):
    with pytest.raises(UnusableError, match=problem) as refusal:
        parse(answer if isinstance(answer, str) else json.dumps(answer))
    assert refusal.value.__context__ is None


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text()
    | st.sampled_from([*STANCES, *LABELS]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(list(CHANGE)), inner),
    max_leaves=4,
)
BOTH = {**STANCE, **REPORT}


@settings(derandomize=True, deadline=None, max_examples=250)
@given(
    st.dictionaries(st.sampled_from(list(BOTH)), VALUES, max_size=2),
    st.integers(0, 900),
    st.text('{}[]",:\\ a1', max_size=3),
)
def test_any_answer_is_valid_or_refused(changes, place, noise):
    text = json.dumps({**BOTH, **changes})
    for parse in (stance, revision, ruling):
        try:
            found = parse(text[:place] + noise + text[place:])
        except UnusableError:
            continue
        if parse is stance:
            assert found.kind in STANCES and found.confidence in (1, 2, 3) and found.reason
            assert set(found.evidence) <= set(LABELS)
            assert bool(found.evidence and found.proposal) == (found.kind != "agree")
            assert found.kind != "agree" or "agree" in text.lower()
        else:
            assert found.report.encode().strip() and found.changes
            assert all(set(change.sources) <= set(LABELS) for change in found.changes)
