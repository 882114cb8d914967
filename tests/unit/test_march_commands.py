"""`radscore march discuss` and `ablate`, against a scripted server."""

import json
import sys
import threading
from pathlib import Path

import pytest

import radscore
from radscore.march import Panel, ablate, abnormalities
from support.chat_server import ChatServer, error
from support.commands import command, printed_json
from support.scripted_panel import NODULE, Scripted, served, study, write_studies

DISCUSS = "radscore march discuss in.jsonl --output out.jsonl --model m"
CASE = {"id": "a", "report": "Private words."}


@pytest.fixture(autouse=True)
def studies(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_studies("in.jsonl", [study(0), study(1)])


def test_the_output_is_scored_as_it_is_and_a_rerun_with_a_cache_makes_no_call(standins):
    with ChatServer(served) as server:
        shown = command(f"{DISCUSS} --server {server.url} --transcripts t --cache c").stdout
        again = printed_json(f"{DISCUSS} --server {server.url} --cache c")
    assert "2 studies: consensus 2" in shown and "1,200 (1,200)" in shown
    assert (len(server.calls), again["roles"]["fellow"]["new"]["calls"]) == (14, 0)
    assert len(list(Path("t").iterdir())) == 2
    scores = printed_json("radscore --filepath out.jsonl --protocol march")
    # All 10 words of a report are among the 11 of its reference.
    assert (scores["n"], scores["scores"]["ROUGE-L"]["score"]) == (2, pytest.approx(20 / 21))
    assert "CE-F1" in scores["scores"]


def test_studies_and_fellows_share_one_bound():
    together, lock, active, most = threading.Barrier(4, timeout=30), threading.Lock(), set(), []

    def script(call):
        with lock:
            active.add(call.text)
            most.append(len(active))
        together.wait()  # more than one study's Fellows
        with lock:
            active.remove(call.text)
        return served(call)

    write_studies("in.jsonl", [study(number) for number in range(4)])
    with ChatServer(script) as server:
        command(f"{DISCUSS} --server {server.url} --concurrency 4 --no-journal")
    assert (max(most), len(most)) == (4, 28)
    assert sorted(path.name for path in Path().iterdir()) == ["in.jsonl", "out.jsonl"]


def test_each_role_has_its_server_and_key(monkeypatch):
    monkeypatch.setenv("FELLOW_KEY", "secret")
    monkeypatch.delenv("RADSCORE_API_KEY", raising=False)
    with ChatServer(served) as fellows, ChatServer(served) as attending:
        command(
            f"{DISCUSS} --server {fellows.url} --key-variable FELLOW_KEY --rounds 1 "
            f"--attending-server {attending.url} --attending-model large"
        )
    seen = [
        {(call.body["model"], call.headers.get("authorization")) for call in server.calls}
        for server in (fellows, attending)
    ]
    assert seen == [{("m", "Bearer secret")}, {("large", None)}]


def test_a_server_that_dies_stops_the_run_and_the_next_goes_on():
    write_studies("in.jsonl", [study(number) for number in range(3)])
    with ChatServer(lambda call: served(call) if len(server.calls) <= 4 else error(503, call)) as server:
        line = f"{DISCUSS} --server {server.url} --retries 0 --rounds 1"
        message = command(f"{line} --concurrency 1", status=1).output
        assert "out.jsonl.journal" in message and "heart" not in message
        assert (len(server.texts), Path("out.jsonl").exists()) == (5, False)
        server.script, server.calls = served, []
        command(line)
    assert len(server.calls) == 12 - 4
    assert sorted(path.name for path in Path().iterdir()) == ["in.jsonl", "out.jsonl"]


@pytest.mark.parametrize(
    ("line", "journal"),
    [
        (DISCUSS, "out.jsonl.journal"),
        ("radscore march ablate in.jsonl --output out --model m --scorers BLEU-1", "out/journal"),
    ],
)
def test_the_journal_stays_until_nothing_is_left_to_ask(line, journal):
    with ChatServer(lambda call: error(400, call) if "1 cm" in call.text else served(call)) as server:
        line = f"{line} --server {server.url}"
        assert f"{journal} is kept" in command(line).stderr
        server.script, server.calls = served, []
        assert "journal" not in command(line).stderr
    assert all("1 cm" in text for text in server.texts) and server.texts
    assert not Path(journal).exists()


def test_a_journal_that_the_user_has_named_is_never_removed():
    """Nor is one of the first release, which is the same on disk."""
    with ChatServer(lambda call: served(call) if len(server.calls) <= 4 else error(401, call)) as server:
        line = f"{DISCUSS} --server {server.url} --concurrency 1"
        command(line, status=1)
        server.script = served
        command(f"{line} --cache out.jsonl.journal")
        server.calls.clear()
        command(line)
    assert not server.calls
    assert [path.name for path in Path("out.jsonl.journal").iterdir()] == ["annotations.sqlite"]


def test_removing_a_journal_spares_what_the_user_put_beside_it():
    folder, theirs = Path("out.jsonl.journal"), {"annotations.sqlite.damaged", ".notes.partial"}
    folder.mkdir()
    for name in (*theirs, ".0123456789ab.partial"):
        (folder / name).touch()
    with ChatServer(served) as server:
        command(f"{DISCUSS} --server {server.url}")
    assert {path.name for path in folder.iterdir()} == theirs


def test_a_run_without_any_answer_leaves_nothing():
    with ChatServer(lambda call: error(401, call)) as server:
        assert "journal" not in command(f"{DISCUSS} --server {server.url}", status=1).output
    assert [path.name for path in Path().iterdir()] == ["in.jsonl"]


def test_a_journal_that_is_damaged_inside_stops_the_run_before_any_call():
    with ChatServer(served) as server:
        line = f"{DISCUSS} --server {server.url} --cache c"
        command(line)
        with Path("c/annotations.sqlite").open("r+b") as file:
            file.seek(4096)
            file.write(bytes(4096))
        assert "is damaged. Move it away" in command(line, status=1).output
    assert len(server.calls) == 14


def test_a_run_in_which_every_study_failed_says_so():
    with ChatServer(lambda call: served(call, lambda question: "No.")) as server:
        shown = command(f"{DISCUSS} --server {server.url} --rounds 1", status=1).output
    assert "failed 2" in shown and "12: it is not one JSON object" in shown and "Every study failed" in shown
    assert len(Path("out.jsonl").read_text().splitlines()) == 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("radscore march discuss in.jsonl --output out.jsonl", "--model"),
        (f"{DISCUSS} --output ./in.jsonl", "is being read"),
        (f"{DISCUSS} --output out.csv", "must end in .jsonl"),
        (f"{DISCUSS} --concurrency 4", "only together with a server"),
        (f"{DISCUSS} --no-journal --cache c", "cannot go with"),
        ("radscore march ablate in.jsonl --output out --model m --fellow-counts 1-3", "such as 1,5,10"),
    ],
)
def test_wrong_options(line, message):
    assert message in command(line, status=2).output


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (study(0), "line 2: has the same id as in.jsonl, line 1"),
        (study(1, prediction=None), "line 2: needs the key 'prediction'"),
        (study(1, prediction="Private \ud800"), "surrogate"),
        (study(1, evidence={"image": []}), "radscore march retrieve"),
        (study(1, evidence={"Private": [CASE]}), "among image, text, logits"),
        (study(1, evidence={"text": "Private words."}), "must be a list"),
        (study(1, evidence={"text": [CASE, "Private words."]}), "text case 2: must be an object"),
        (study(1, evidence={"text": [CASE] * 101}), "limit of 100"),
        (study(1, id="a", evidence={"text": [CASE]}), "would read its reference"),
    ],
)
def test_wrong_studies(second, message):
    write_studies("in.jsonl", [study(0), second])
    shown = command(DISCUSS, status=1).output
    assert message in shown and "Private" not in shown


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "peft", None)
    monkeypatch.setattr(
        sys.modules["radscore.cli.march.discuss"], "read_studies", lambda _: __import__("peft")
    )
    assert 'pip install ".[march]"' in command(DISCUSS, status=1).output


def test_ablation_shares_calls_and_outlives_missing_weights():
    with ChatServer(served) as server:
        found = printed_json(
            f"radscore march ablate in.jsonl --output out --model m --server {server.url} "
            "--fellow-counts 3,4 --fellow-model m --fellow-model ../other --option CT-CE.model=./absent",
            status=1,
        )
    names = ["SR-SA", "SR-MA", "MARCH", "4 Fellows", "Fellows on ../other"]
    new = {name: each["roles"]["fellow"]["new"]["calls"] for name, each in found["variants"].items()}
    assert new == dict(zip(names, [2, 6, 6, 4, 12], strict=True))
    assert len({json.dumps(call.body) for call in server.calls}) == len(server.calls)
    table = Path("out/ablation.md").read_text()
    assert f"| Metric | Resident | {' | '.join(names)} |" in table and "CT-CE" not in table.split("##")[1]
    assert Path("out/journal").exists()  # for the run that has the weights
    assert (len(list(Path("out/reports").iterdir())), Path("out/abnormalities.png").exists()) == (5, False)


def test_ablation_compares_with_the_drafts_and_plots_each_abnormality():
    def labeler(reports):
        return [{"Nodule": "present" if NODULE in text else None, "Heart": "present"} for text in reports]

    model = Scripted(lambda question: "No." if "3 cm" in question.text else None)
    ablation = ablate(
        [study(number, patient=number // 2) for number in range(4)],
        Panel(fellow=model, attending=model),
        scorers=[radscore.LabelerF1(name="Rules", labeler=labeler, findings=["Nodule", "Heart"])],
    )
    comparison = ablation.comparison
    scores = [comparison.results[name].scores["Rules-Micro-F1"] for name in ("Resident", "MARCH")]
    assert scores == pytest.approx([8 / 12, 14 / 15])
    assert (comparison.baseline, comparison.overall.clusters) == ("Resident", 2)
    assert "counted as failed studies: 1" in comparison.to_markdown()
    figure = abnormalities.plot({name: comparison.results[name] for name in ("Resident", "MARCH")})
    assert [bar.get_width() for bar in figure.axes[1].patches] == [0, 1, 0.75, 1]
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()] == ["Nodule (4)", "Heart (4)"]


def test_ablation_scores_as_the_paper_does_by_default(standins):
    ablation = ablate("in.jsonl", Panel(fellow=Scripted(), attending=Scripted()), device="cpu")
    assert {"BLEU-4", "METEOR", "CE-F1"} <= ablation.comparison.metrics.keys()
    assert ablation.write("out")[-1].read_bytes().startswith(b"\x89PNG")


def test_ablation_asks_for_references_before_any_call():
    write_studies("in.jsonl", [study(0), study(1, reference=None)])
    shown = command("radscore march ablate in.jsonl --output out --model m", status=1).output
    assert "1 of 2 have none" in shown
