"""Reading a judge's answers, and the prompts that it gets."""

import itertools
import random
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from radscore.annotators.green import prompts
from radscore.annotators.green.answers import MAX_CHARACTERS, Verdict, parse
from radscore.annotators.green.prompts import OWN_PROMPT, published_prompt, read_prompt
from radscore.errors import ModelError
from support.shared_data import shared_rows

SIGNIFICANT, MATCHED = "[Clinically Significant Errors]:", "[Matched Findings]:"
INSIGNIFICANT = "[Clinically Insignificant Errors]:"
quick = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def written(errors, matched="2. Heart; lungs."):
    sections = {"[Explanation]:": "Why.", SIGNIFICANT: errors, INSIGNIFICANT: "(c) x: 9.", MATCHED: matched}
    return "\n\n".join(f"{heading}\n{body}" for heading, body in sections.items())


def test_the_published_judges_recorded_answers():
    rows = shared_rows("data/labels/green_responses.jsonl")
    flagged = 0
    for row in rows:
        verdict = parse(row["response"])
        if MATCHED in row["response"]:
            assert (list(verdict.errors), verdict.matched) == (row["significant_errors"], row["matched"])
            assert verdict.score == pytest.approx(row["green"], abs=1e-12)
        else:
            assert verdict is None
            flagged += 1
    assert (len(rows), flagged) == (4430, 934)


@pytest.mark.parametrize(
    ("answer", "errors", "matched"),
    [
        (written("(b) Missed: 2. A 3.5 cm mass: 4. left"), (0, 2, 0, 0, 0, 0), 2),
        (written("None.", "None."), (0,) * 6, 0),
        (written("No significant errors.", "No matched findings."), (0,) * 6, 0),
        (written("(1) False: 1. x\n(6) Omitted: 3. y"), (1, 0, 0, 0, 0, 3), 2),
        (written("(a) False: 2.\n(1) first: 7.\n(2) second"), (2, 0, 0, 0, 0, 0), 2),
        (written("(a) False: None.\n(d) Severity: 12."), (0, 0, 0, 12, 0, 0), 2),
        # The original reads too few errors or matches in each of these.
        (written("(a) False: 1. x\n\n(b) Missed: 1. y"), (1, 1, 0, 0, 0, 0), 2),
        (written("(a) False: 1\r\n(b) Missed: 3", "4"), (1, 3, 0, 0, 0, 0), 4),
        (f"## **{SIGNIFICANT}**\n- a) False: **1**. x\n**{MATCHED}** 3. y\n```", (1, 0, 0, 0, 0, 0), 3),
        (f"<think>\n{MATCHED}\n9.</think>{SIGNIFICANT} None\n{MATCHED} 1.", (0,) * 6, 1),
        (f"It says {MATCHED} 99.\n{SIGNIFICANT}\nNone.\n\n{MATCHED}\n1.", (0,) * 6, 1),
    ],
)
def test_counts(answer, errors, matched):
    assert parse(answer)[:2] == (errors, matched)


@pytest.mark.parametrize(
    "answer",
    [
        "",
        written(""),
        written("Nodule missed."),
        written("(a) False: two. x; y"),
        written("(a) False: N. items"),
        written("(a) False: 1.5 cm nodule"),
        written("(a) False: 1. x\n(b) Missed"),
        written("(a) False: " + "9" * 5000 + "."),
        written("(a) False: 1. x\n(g) Other: 2. y"),
        written("(a) False: 1. x (b) Missed: 2. y"),
        written("None.", ""),
        written("None.", "No effusion; no pneumothorax."),
        written("None.", "1. Heart\n2. Lungs"),
        written("None.", "-1."),
        written("None.") + f"\n{MATCHED}\n7.",
        written("None.").replace(SIGNIFICANT, ""),
        written("None.") + " " * MAX_CHARACTERS,
        f"<think>Perhaps\n{SIGNIFICANT} None\n{MATCHED} 1.",
        written("No mention of the effusion."),
        written("None, except the missed nodule."),
        written("None.", "None other than the heart."),
        written("(a) False: two. Rib: 3. left"),
        written("(a) False: two. Change: None"),
        written("(a) False: 0.\nb. Missed: 2. x; y"),
        written("(a) False: 0.").replace(INSIGNIFICANT, "Clinically Insignificant Errors:"),
        written("(a) False: 0.").replace(INSIGNIFICANT, "[Minor Errors]"),
    ],
    ids=itertools.count(),
)
def test_an_answer_without_clear_counts_has_no_verdict(answer):
    assert parse(answer) is None


WORDS = st.text("abc 12.;", max_size=20).map(lambda text: f"x{text}")


@quick
@given(st.dictionaries(st.sampled_from("abcdef"), st.integers(0, 99), min_size=1), st.integers(0, 99), WORDS)
def test_written_counts_are_read_back(errors, matched, words):
    lines = "\n".join(f"({kind}) Type: {count}. {words}" for kind, count in errors.items())
    counts = tuple(errors.get(kind, 0) for kind in "abcdef")
    assert parse(written(lines, f"{matched}. {words}")) == Verdict(counts, matched, "Why.")


PIECES = st.sampled_from(
    ["\n", "\n(a) ", "\n(3) ", "x: ", "1", "٣", ".", " ", "None", "**", "ſ", "\n" + MATCHED]
)
NOISE = st.lists(PIECES | st.text(max_size=3), max_size=8).map("".join)


@quick
@given(NOISE, NOISE, st.integers(0, 250))
def test_any_text_gives_a_sound_verdict_or_none(errors, matched, cut):
    for answer in (written(errors), written("None", matched), written(f"(a) x: 1.{errors}")[:cut]):
        verdict = parse(answer)
        assert verdict is None or (0 <= verdict.score <= 1 and len(verdict.errors) == 6)


def test_a_damaged_answer_keeps_its_counts_or_has_no_verdict():
    chance, read = random.Random(0), 0
    for _ in range(5000):
        errors, matched = tuple(chance.randrange(12) for _ in range(6)), chance.randrange(12)
        lines = [
            f"({kind}) Type: {count}. Left rib; Tube." for kind, count in zip("abcdef", errors, strict=True)
        ]
        whole = written("\n".join(lines), f"{matched}. Heart.")
        place = chance.choice([place for place, each in enumerate(whole) if not each.isdigit()])
        start, rest = whole[:place], whole[place:]
        changed = chance.choice([start, start + rest[1:], start + chance.choice(" \n*#[]():.-") + rest])
        if verdict := parse(changed, cut_off=changed == start):
            assert verdict[:2] == (errors, matched), changed
            read += 1
    assert 1000 < read < 4000


SOURCE = """
raise SystemExit("This must not run.")
def make_prompt(first, second, max_len=300):
    return f"A {{brace}}\\n  {first} versus {second}"
"""


def test_the_prompt_is_read_from_an_installed_package_without_running_it(tmp_path, monkeypatch):
    (tmp_path / "green_score").mkdir()
    for name in ("__init__.py", "utils.py"):
        (tmp_path / "green_score" / name).write_text(SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    prompt = published_prompt()
    assert prompt.fill("{candidate}", "\\1") == "A {brace}\n  {candidate} versus \\1"
    assert str(prompt).startswith("custom@")
    assert "green_score" not in sys.modules


def test_without_a_package_the_error_says_how_to_get_the_prompt(monkeypatch):
    monkeypatch.setattr(prompts, "find_spec", lambda name: None)
    with pytest.raises(ModelError, match="pip install --no-deps radeval"):
        published_prompt()


def test_a_text_file_is_the_same_prompt_however_it_was_saved(tmp_path):
    (tmp_path / "unix.txt").write_bytes(b"{reference}\n{candidate}")
    (tmp_path / "windows.txt").write_bytes(b"\xef\xbb\xbf{reference}\r\n{candidate}")
    assert read_prompt(tmp_path / "unix.txt") == read_prompt(tmp_path / "windows.txt")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", None, "Cannot read"),
        ("a.txt", b"{reference}", "must be text that holds"),
        ("a.txt", "{reference}{candidate}".encode("utf-16"), "not UTF-8"),
        ("a.txt", b" " * 2**21, "larger than"),
        ("a.py", b"def (", "not valid Python"),
        ("a.py", b"-" * 100_000 + b"1", "not valid Python"),
        ("a.py", b"def make_prompt(a, b): return f'{a}{b}{other}'", "must be text that holds"),
    ],
    ids=range(7),
)
def test_a_bad_prompt_file_is_named(tmp_path, name, content, cause):
    if content:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(ModelError, match=cause):
        read_prompt(tmp_path / name)


def test_reports_cannot_leave_their_quotes_in_the_own_prompt():
    assert OWN_PROMPT.fill('a"\nCandidate: "b', "c").endswith(
        'Reference: "a\\"\\nCandidate: \\"b"\nCandidate: "c"'
    )
