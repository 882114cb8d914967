"""The demos' answers and their command, without Gradio."""

import json
import math
import socket
from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import radscore
from hub_spaces.links import with_linked_files
from radscore.adapters.demo.answers import Demo
from radscore.adapters.demo.examples import examples_for
from radscore.adapters.demo.views import vectors
from radscore.cli import demo as demo_command
from radscore.inference.runtime import Runtime
from radscore.pipeline.plan import make_plan
from radscore.scorers.base import Rows, Scorer, means
from radscore.scorers.rouge import Rouge
from support.chat_server import ChatServer, answer
from support.commands import ROOT, command
from support.demo_pages import assert_right_scores, first_example, parsed, shown_scores
from support.metrics import MODULES, TEST_OPTIONS, spec

pytestmark = pytest.mark.usefixtures("standins")

PLANTED = '<i>Zebulon</i> "><i> $x^$ 肺'
REPORTS = st.lists(st.sampled_from(["no", "left", "effusion", "is"]), min_size=1, max_size=14).map(" ".join)


def demo(name, corpus=None, **options):
    plan = make_plan(name, options={name: TEST_OPTIONS.get(name, {}) | options})
    return Demo(plan, Runtime(progress=False), corpus)


def marked(html, kind):
    """The reference's and the prediction's marks of a kind."""
    return [[mark.text for mark in side.select(kind)] for side in parsed(html).select(".passage")]


def tables(html):
    found = parsed(html).select("tbody")
    return [[[cell.text for cell in row.select("td")] for row in body.select("tr")] for body in found]


@pytest.mark.parametrize("name", MODULES)
def test_every_metric_shows_its_scores(name):
    html = demo(name).answer(*first_example(name))
    assert_right_scores(name, html, *first_example(name))
    assert parsed(html).code.text.startswith(f"{name}|")


@pytest.mark.parametrize("app", sorted(ROOT.glob("spaces/*/app.py")), ids=lambda app: app.parent.name)
def test_a_space_runs_the_metric_of_its_name(app):
    assert app.parent.name in MODULES
    assert f'run_space("{app.parent.name}")' in app.read_text()


@pytest.mark.parametrize("name", MODULES)
def test_markup_and_empty_sides_are_scored_in_silence(name, caplog, recwarn):
    takes_labels = spec(name).references == "labels"
    for reference, prediction in [(PLANTED, PLANTED), ("", PLANTED), (PLANTED, ""), ("", "")]:
        html = demo(name).answer([] if takes_labels else reference, prediction)
        assert shown_scores(html) and not parsed(html).select("i")
    assert not caplog.records and not [warning for warning in recwarn if "Glyph" in str(warning.message)]


@pytest.mark.parametrize("name", ["chexbert_f1", "findings_f1", "label_f1", "ct_clinical_efficacy"])
def test_a_label_table_adds_up_to_its_score(name):
    html = demo(name).answer(*first_example(name))
    rows = tables(html)[0]
    outcomes = {(True, True): "found", (True, False): "missed", (False, True): "invented", (False, False): ""}
    shown = [outcome for *_, outcome in rows]
    assert shown == [outcomes[theirs == "present", ours == "present"] for _, theirs, ours, _ in rows]
    found, wrong = shown.count("found"), shown.count("missed") + shown.count("invented")
    assert wrong and next(iter(shown_scores(html).values())) == round(2 * found / (2 * found + wrong), 3)


def test_the_label_table_has_each_side_in_its_column():
    sides = first_example("chexbert_f1")
    reference, prediction = radscore.chexbert_labels(sides)
    expected = [[finding, reference[finding] or "–", prediction[finding] or "–"] for finding in reference]
    assert [row[:3] for row in tables(demo("chexbert_f1").answer(*sides))[0]] == expected


def test_srr_berts_absent_labels_are_not_called_present():
    html = demo("srrbert_f1").answer(*first_example("srrbert_f1"))
    (rows, _) = tables(html)
    assert any("(Absent)" in label for label, *_ in rows)
    assert {tuple(row[1:]) for row in rows} == {
        ("yes", "yes", "found"),
        ("yes", "–", "missed"),
        ("–", "yes", "invented"),
    }


def test_sembscore_marks_the_labels_that_differ():
    rows = tables(demo("sembscore").answer(*first_example("sembscore")))[0]
    assert {(theirs == ours, shown) for _, theirs, ours, shown in rows} == {
        (True, "same"),
        (False, "differs"),
    }


def test_radcliqs_terms_add_up_to_its_score():
    html = demo("radcliq").answer(*first_example("radcliq"))
    terms = {part: float(term) for part, *_, term in tables(html)[0]}
    assert sum(terms.values()) == pytest.approx(shown_scores(html)["radcliq_v1"], abs=0.003)
    assert terms["RadCliQ-BLEU"] == 0


def test_temporals_examples_differ_in_change_and_each_word_is_marked_alone():
    answers = [demo("temporal_f1").answer(*example[1:]) for example in examples_for(spec("temporal_f1"))]
    assert [shown_scores(html)["temporal_f1"] for html in answers] == [0.667, 0.333, 0]
    html = demo("temporal_f1").answer("Stable/improved.", "Stable.")
    assert (marked(html, ".match"), marked(html, ".missed")) == ([["Stable"]] * 2, [["improved"], []])


def test_the_rules_show_the_words_behind_each_label():
    html = demo("findings_f1").answer("Small effusion. No pneumothorax.", "Possible pneumonia.")
    assert marked(html, "small") == [
        ["Pleural Effusion: present", "Pneumothorax: absent"],
        ["Pneumonia: uncertain"],
    ]
    assert "pneumothorax" in marked(html, ".mark")[0][1]


def test_the_matched_entities_add_up_to_radgraphs_score():
    html = demo("radgraph_f1").answer(*first_example("radgraph_f1"))
    for rows, key, unmatched in zip(
        tables(html), ("recall", "precision"), ("missed", "invented"), strict=False
    ):
        outcomes = [*{(text, label, bool(links)): outcome for text, label, links, outcome in rows}.values()]
        assert set(outcomes) == {"matched", unmatched}
        assert shown_scores(html)[f"radgraph_{key}"] == round(outcomes.count("matched") / len(outcomes), 3)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(REPORTS, REPORTS)
def test_the_marked_words_are_those_that_count(reference, prediction):
    length, html = len(prediction.split()), demo("rouge").answer(reference, prediction)
    (_, precision_1, _), _, (_, precision_l, _) = tables(html)[0]
    theirs, ours = marked(html, ".match")
    assert theirs == ours and round(len(ours) / length, 3) == float(precision_l)
    assert round(len(marked(html, ".match, .partial")[1]) / length, 3) == float(precision_1)

    html = demo("bleu").answer(reference, prediction)
    theirs, ours = marked(html, ".match, .partial")
    assert sorted(theirs) == sorted(ours) and tables(html)[0][0] == ["1", str(len(ours)), str(length)]


def test_bleu_tells_phrases_from_words():
    html = demo("bleu").answer("small left effusion is seen", "effusion , small left")
    assert marked(html, ".match") == [["small", "left"]] * 2
    assert marked(html, ".partial") == [["effusion"]] * 2
    assert f"multiplied by {math.exp(1 - 5 / 4):.3f} for brevity" in html


def test_meteor_shows_stems_and_synonyms():
    html = demo("meteor").answer("small effusions seen", "minor effusion seen today")
    assert tables(html)[0] == [["small", "minor"], ["effusions", "effusion"]]
    assert marked(html, ".invented") == [[], ["today"]]


def test_cider_weighs_words_on_the_corpus_that_it_states():
    html = demo("cider", ["no effusion", "no edema", "no mass", "clear"]).answer("no edema", "no edema")
    rare, common = f"{math.log(4):.3f}", f"{math.log(4 / 3):.3f}"
    assert tables(html)[0] == [["edema", rare], ["no edema", rare], ["no", common]]
    assert "the 4 reports of --corpus" in html
    assert "20 made-up chest X-ray reports" in demo("bertscore", idf=True).answer("a", "b")
    assert "made-up" not in demo("bertscore").answer("a", "b")


def test_the_shown_cosines_average_to_recall_and_precision(monkeypatch):
    monkeypatch.setattr(vectors, "_ROWS_AT_ONCE", 2)
    tokens = demo("bertscore", rescale=False).answer(*first_example("bertscore"))
    facts = demo("cxrfescore").answer(*first_example("cxrfescore"))
    for side, key in enumerate(("recall", "precision")):
        hints = [mark["title"] for mark in parsed(tokens).select(".passage")[side].select(".mark")]
        mean = np.mean([float(hint.rpartition(" ")[2]) for hint in hints])
        assert mean == pytest.approx(shown_scores(tokens)[f"bertscore_{key}"], abs=1e-3)
        mean = np.mean([float(cosine) for *_, cosine in tables(facts)[side]])
        assert mean == pytest.approx(shown_scores(facts)[f"cxrfescore_{key}"], abs=1e-3)


def test_a_piece_of_a_word_is_shown_within_it():
    page = parsed(demo("bertscore").answer("no pneumothorax", "no pneumothorax"))
    assert page.select_one(".passage").text.split() == ["no", "pneumothorax"]
    hints = [mark["title"] for mark in page.select_one(".passage").select(".mark")]
    assert hints == ["no: 1.000", "[pneumoth]orax: 1.000", "pneumoth[orax]: 1.000"]


def test_too_many_facts_lose_only_the_heat_map(monkeypatch):
    monkeypatch.setattr(vectors, "MAX_FACTS", 1)
    html = demo("cxrfescore").answer(*first_example("cxrfescore"))
    assert "heat map is left out" in html and shown_scores(html) and not parsed(html).img


def test_greens_counts_add_up_and_a_failure_is_explained():
    html = demo("green").answer(*first_example("green"))
    matched, *errors = (int(count) for _, count in tables(html)[0])
    assert shown_scores(html) == {"green_score": round(matched / (matched + sum(errors)), 3)}
    assert "Stand-in" in parsed(html).select_one(".quoted").text
    failed = parsed(demo("green", max_tokens=2).answer(*first_example("green")))
    assert failed.b.text == "undefined" and "the answer was cut off" in failed.select_one(".notice").text


def test_a_judges_words_stay_text():
    reply = f"[Explanation]:\n{PLANTED}\n[Clinically Significant Errors]:\nNone\n[Matched Findings]:\n2. a; b"
    with ChatServer(lambda call: answer(reply)) as server:
        page = parsed(demo("green", server=server.url, model="any").answer("Clear.", "Normal."))
    assert [quote.text for quote in page.select(".quoted")] == [PLANTED, reply]
    assert page.b.text == "1.000" and not page.select("i")


@dataclass(frozen=True, kw_only=True)
class Length(Scorer):
    spec = replace(Rouge.spec, module="length", prefix="length", names={"Length": {"Length": "length"}})

    def compare(self, pairs, annotate):
        return Rows(
            np.array([[int(text)] for text in pairs.predictions]), details={"seen": pairs.predictions}
        )

    def aggregate(self, totals, pairs):
        return means(["length"], totals, pairs)


def test_a_metric_without_a_view_still_has_a_demo():
    html = Demo(make_plan(Length()), Runtime()).answer("", "07")
    assert tables(html)[0] == [["length", "7.000"], ["seen", "07"]]


def test_a_crash_is_logged_without_the_report(caplog):
    html = Demo(make_plan(Length()), Runtime()).answer("", "Zebulon")
    assert "Scoring failed with ValueError" in html
    assert "in compare" in caplog.text and "Zebulon" not in caplog.text + html


@pytest.mark.parametrize(
    ("name", "options", "reference", "message"),
    [
        (
            "chexbert_f1",
            {"model": "nobody/nothing"},
            "",
            "CheXbert was not computed. Cannot get chexbert.pth",
        ),
        ("bleu", {}, "a" * 20_001, "at most 20,000 characters"),
        ("bleu", {}, {"path": "notes.txt"}, "must be text"),
        ("label_f1", {}, ["Zebulon"], "a list of findings"),
    ],
    ids=["weights", "length", "type", "labels"],
)
def test_a_problem_is_a_message_in_the_page(name, options, reference, message):
    html = demo(name, **options).answer(reference, "Zebulon")
    assert message in parsed(html).select_one("[role=alert]").text and "Zebulon" not in html


def test_the_command_names_the_missing_extra(monkeypatch):
    monkeypatch.setattr(demo_command, "find_spec", lambda name: name != "gradio")
    assert 'pip install ".[demo]"' in command("radscore demo", status=1).stderr


def test_the_command_refuses_mistakes_before_it_serves(monkeypatch, tmp_path):
    monkeypatch.setattr(demo_command, "find_spec", bool)
    assert "Did you mean" in command("radscore demo rogue", status=2).stderr
    assert "does not show" in command("radscore demo bleu --option ROUGE-L.stem=true", status=2).stderr
    assert "Unknown bleu option" in command("radscore demo --option bleu.stem=true", status=2).stderr
    (corpus := tmp_path / "corpus.json").write_text(json.dumps([{"report": "Clear."}]))
    assert "at least two reports" in command(f"radscore demo --corpus {corpus}", status=1).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert (
            "another with --port"
            in command(f"radscore demo --port {taken.getsockname()[1]}", status=1).stderr
        )


def test_a_cards_links_lead_to_copies_within_the_project(tmp_path):
    (root := tmp_path / "project").mkdir()
    (tmp_path / "private.md").write_text("Not the project's.")
    (root / "a b.md").write_text("[back](card.md) [out](../private.md)")
    untouched = "[here](#top) [web](https://example.org/a.md) `x[0](y)`\n```\nf[1](card.md)\n```"
    (root / "card.md").write_text(f"[two\nlines](a%20b.md#part) {untouched}")
    assert with_linked_files(root / "card.md", root, "hub/{}".format) == {
        "README.md": f"[two\nlines](hub/manual/a%20b.md#part) {untouched}".encode(),
        "manual/a b.md": b"[back](hub/README.md) out",
    }
