"""Each format and layout gives the reports that were written."""

import csv
import io
import json
import os
import subprocess
import sys

import click
import openpyxl
import pytest
from click.testing import CliRunner

from radscore.cli.file_options import column_options
from radscore.files.reading import Columns, iter_reports, limits, read_pairs, read_systems, text
from radscore.files.reading.formats import open_records
from support.report_files import IDS, PREDICTIONS, RECORDS, REFERENCES, ROWS, as_csv, as_jsonl, save
from support.shared_data import shared_path, shared_rows

SINGLE = [(reference,) for reference in REFERENCES]
BY_COLUMN = {name: [record[name] for record in RECORDS] for name in RECORDS[0]}

PAIR_FILES = {
    "pairs.json": json.dumps(RECORDS, indent=2),
    "PAIRS.JSON": json.dumps(RECORDS),
    "lines.json": as_jsonl(RECORDS),
    "array.jsonl": json.dumps(RECORDS, indent=2),
    "lines.txt": as_jsonl(RECORDS),
    "gaps.jsonl": "\n" + as_jsonl(RECORDS).replace("\n", "\n\n"),
    "joined.jsonl": "".join("\ufeff" + as_jsonl([record]) for record in RECORDS),
    "indented.jsonl": "\n".join(json.dumps(record, indent=1) for record in RECORDS),
    "wrapped.json": json.dumps({"model": "m", "results": RECORDS}),
    "by_id.json": json.dumps({key: {"pred": one, "gt": other} for key, one, other in ROWS[1:]}),
    "columns.json": json.dumps(BY_COLUMN),
    "pandas.json": json.dumps({name: dict(enumerate(values)) for name, values in BY_COLUMN.items()}),
    "split.json": json.dumps({"columns": ROWS[0], "data": ROWS[1:]}),
    "pairs.csv": as_csv(ROWS),
    "pairs.tsv": as_csv(ROWS, "\t"),
    "semicolons.CSV": as_csv(ROWS, ";"),
    "hinted.csv": "sep=;\n" + as_csv(ROWS, ";"),
    "crlf.csv": as_csv(ROWS).replace("\n", "\r\n"),
    "titled.csv": 'Predictions,,\nRun 3, "final" weights.\n\n' + as_csv(ROWS),
    "blank_rows.csv": as_csv([ROWS[0], [], *ROWS[1:3], ["", "", ""], *ROWS[3:], []]),
    "shards.csv": as_csv([*ROWS[:3], ROWS[0], *ROWS[3:]]),
    "names.csv": as_csv([["Study ID", " Generated Report", "groundTruth"], *ROWS[1:]]),
    "pairs.xlsx": ROWS,
    "titled.XLSX": [["", "Results"], [], *([None, *row] for row in ROWS), []],
    "pairs.parquet": RECORDS,
}


@pytest.mark.parametrize("name", PAIR_FILES)
def test_one_file_of_pairs(tmp_path, name):
    path = save(tmp_path / name, PAIR_FILES[name])
    table = read_pairs(path)
    assert (table.ids, table.predictions, table.references) == (IDS, PREDICTIONS, SINGLE)
    assert [report for _, report in iter_reports(path, column=_prediction_name(name))] == PREDICTIONS


def _prediction_name(name):
    return {"names.csv": "generated_report", "by_id.json": "pred"}.get(name, "prediction")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("character", "°µ’é×\xa0")
def test_one_special_character_survives_each_encoding(tmp_path, encoding, character):
    reports = ["The lungs are clear."] * 300 + [f"Nodule 5{character}3."]
    path = save(tmp_path / "a.txt", "\r\n".join(reports).encode(encoding))
    assert read_pairs(path, path).predictions == reports


@pytest.mark.parametrize(
    "report",
    [
        *("Größe 5\xa0µm ±2°.", "Avaliação: “é” ———— não.", "«\xa0Épanchement léger\xa0»", "Pääte ½×¾."),
        *("Qualité………… bonne.", "“Normal”———— as before."),
    ],
)
def test_western_text_reads_as_windows_1252(tmp_path, report):
    path = save(tmp_path / "a.txt", report.encode("cp1252"))
    assert read_pairs(path, path).predictions == [report]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_pipe_is_streamed_to_its_end(monkeypatch, encoding, ending):
    monkeypatch.setattr(text, "BLOCK_BYTES", 64)
    monkeypatch.setattr(limits, "LINE_BYTES", 100)
    if ending != "\r":
        monkeypatch.setattr(limits, "BYTES", 1000)
    reports = [f"Angle of {number}°." for number in range(200)]
    reading, writing = os.pipe()
    os.write(writing, ending.join(reports).encode(encoding))
    os.close(writing)
    with os.fdopen(reading):
        assert [report for _, report in iter_reports(f"/dev/fd/{reading}")] == reports


def test_the_index_of_a_pandas_table_holds_ids_unless_it_counts(tmp_path):
    truth = save(tmp_path / "b.csv", "id,report\ns1,X.\ns2,Y.\n")
    for index, expected in ((["s2", "s1"], [("Y.",), ("X.",)]), ([0, 1], [("X.",), ("Y.",)])):
        table = {"columns": ["report"], "index": index, "data": [["A."], ["B."]]}
        assert read_pairs(save(tmp_path / "a.json", json.dumps(table)), truth).references == expected


def test_a_given_encoding_is_used(tmp_path):
    path = save(tmp_path / "a.txt", "心拡大なし。\n".encode("shift_jis"))
    assert read_pairs(path, path, columns=Columns(encoding="shift_jis")).predictions == ["心拡大なし。"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("No edema, no effusion.\nClear, stable.\n", ["No edema, no effusion.", "Clear, stable."]),
        ("No edema; stable\nClear; stable", ["No edema; stable", "Clear; stable"]),
        ('"No edema, stable."\n""\nClear, stable.\n', ["No edema, stable.", "", "Clear, stable."]),
        ('"Two\n\nparts, one ""boot""."\nClear.\n', ['Two\n\nparts, one "boot".', "Clear."]),
        ('"Boot" heart.\n"Unclosed\n"Clear."\n', ['"Boot" heart.', '"Unclosed', "Clear."]),
        ("Normal\nNA\nnull\n1.50\n", ["Normal", "NA", "null", "1.50"]),
        ("Findings, impression, none.\nClear.\n", ["Findings, impression, none.", "Clear."]),
        ("Findings:\nFindings, none.\n", ["Findings:", "Findings, none."]),
        ("Page\x0cbreak\u2028here.\nClear.\n", ["Page\x0cbreak\u2028here.", "Clear."]),
        ("[**Name**] is well.\nClear.\n", ["[**Name**] is well.", "Clear."]),
        ("report\nClear, stable.\nreport\n", ["Clear, stable.", "report"]),
        ("Run 3\n\nPrediction\nClear.\n", ["Clear."]),
        ("0\nClear.\nEdema.\n", ["Clear.", "Edema."]),
        (",0\n0,Clear.\n1,Edema.\n", ["Clear.", "Edema."]),
        ('Clear.,\n"Edema, mild.",\n', ["Clear.", "Edema, mild."]),
        ("s1\tClear, stable.\ns2\t Edema.\ns3\tMass.\n", ["Clear, stable.", " Edema.", "Mass."]),
    ],
)
@pytest.mark.parametrize("name", ["res.csv", "res.txt"])
def test_one_report_a_line(tmp_path, name, content, expected):
    path = save(tmp_path / name, content)
    assert read_pairs(path, need_references=False).predictions == expected
    assert [report for _, report in iter_reports(path)] == expected


@pytest.mark.parametrize(
    ("ours", "theirs", "setting", "expected"),
    [
        ("A.\n\nC.\n", "X.\nY.\nZ.\n", None, [("A.", "X."), ("", "Y."), ("C.", "Z.")]),
        ("\nB.\n\n\n", "X.\nY.\nZ.\n\n", None, [("", "X."), ("B.", "Y."), ("", "Z.")]),
        ("A.\n\nB.\n", "X.\nY.", None, [("A.", "X."), ("B.", "Y.")]),
        ("A.\n\n\n", "X.\n\n", None, [("A.", "X.")]),
        ("A.\r\r\nB.\r\r\nC.\r\r\n", "X.\n\nY.\n\nZ.\n", None, [("A.", "X."), ("B.", "Y."), ("C.", "Z.")]),
        ('report,\nA.,\n"",\nC.,\n', "X.\nY.\nZ.\n", None, [("A.", "X."), ("", "Y."), ("C.", "Z.")]),
        ("A.\n\nC.\n", "X.\nY.\n\n", "keep", [("A.", "X."), ("", "Y."), ("C.", "")]),
        ("A.\n\nC.\n", "X.\nY.\n\n", "skip", [("A.", "X."), ("C.", "Y.")]),
    ],
)
def test_blank_lines(tmp_path, ours, theirs, setting, expected):
    paths = save(tmp_path / "a.txt", ours), save(tmp_path / "b.txt", theirs)
    table = read_pairs(*paths, columns=Columns(blank_lines=setting))
    assert table.predictions == [prediction for prediction, _ in expected]
    assert table.references == [(reference,) for _, reference in expected]


def test_ids_join_across_formats(tmp_path):
    ours = save(tmp_path / "a.xlsx", [["study_id", "report"], [7.0, "A."], ["007", "B."], [12, None]])
    theirs = save(tmp_path / "b.json", '{"12": ["Z."], "007": ["Y.", "W."], "7": "X."}')
    table = read_pairs(ours, theirs)
    assert (table.ids, table.predictions) == (["7", "007", "12"], ["A.", "B.", ""])
    assert table.references == [("X.",), ("Y.", "W."), ("Z.",)]
    assert table.place(1) == f"{ours}, row 3"


def test_the_id_column_that_joins_is_found(tmp_path):
    ours = save(tmp_path / "a.json", '{"s2": "B.", "s1": "A."}')
    theirs = save(tmp_path / "b.csv", "id,study_id,report\n0,s1,X.\n1,s2,Y.\n")
    assert read_pairs(ours, theirs).references == [("Y.",), ("X.",)]


@pytest.mark.parametrize(
    "content",
    [
        "prediction,ref_1,ref_2\nA.,X.,Y.\nB.,Z.,\n",
        as_csv([["prediction", "references"], ["A.", str(["X.", "Y."])], ["B.", json.dumps(["Z."])]]),
        as_csv([["prediction", "references"], ["A.", "['X.'\n 'Y.']"], ["B.", "['Z.']"]]),  # numpy's
        json.dumps({"predictions": ["A.", "B."], "references": [["X.", "Y."], "Z."]}),
    ],
)
def test_several_references(tmp_path, content):
    assert read_pairs(save(tmp_path / "pairs", content)).references == [("X.", "Y."), ("Z.",)]


def test_fields_come_from_either_file(tmp_path):
    ours = save(tmp_path / "a.csv", 'id,pred,Target Category,label\n1,A.,Edema,"[0, 1]"\n2,B.,,\n')
    truth = [{"id": 2, "gt": "Y.", "label": [1, 1], "Patient": 5}, {"id": 1, "gt": "X.", "label": [0, 1]}]
    fields = ("label", "target_category", "patient", "absent")
    assert read_pairs(ours, save(tmp_path / "b.json", json.dumps(truth)), fields=fields).fields == {
        "label": ["[0, 1]", [1, 1]],
        "target_category": ["Edema", None],
        "patient": [None, 5],
    }


def test_one_study_may_repeat_in_a_file_of_pairs(tmp_path):
    records = [
        {"image_path": "a.png", "prediction": f"No {name}.", "reference": "X.", "target_category": name}
        for name in ("Edema", "Fracture")
    ]
    path = save(tmp_path / "a.json", json.dumps(records))
    assert read_pairs(path).ids == ["a.png", "a.png"]
    assert read_systems([path, path])[1].predictions == ["No Edema.", "No Fracture."]


@pytest.mark.parametrize("separate", [False, True])
def test_systems_come_in_one_order(tmp_path, separate):
    first = save(tmp_path / "a.jsonl", as_jsonl([record | {"site": "s"} for record in RECORDS]))
    second = save(tmp_path / "b.csv", as_csv([["id", "mine", "reference"], *ROWS[:0:-1]]))
    truth = save(tmp_path / "c.parquet", RECORDS[1:] + RECORDS[:1]) if separate else None
    tables = read_systems(
        [first, second], truth, columns=Columns(prediction="mine,prediction"), fields=["site"]
    )
    assert tables[0] == tables[1]
    assert (tables[1].ids, tables[1].predictions, tables[1].references) == (IDS, PREDICTIONS, SINGLE)
    assert tables[1].place(len(IDS) - 1) == f"{second}, line 2"


def test_the_sheet_of_reports_is_found_or_chosen(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["id", "score"])
    for title in ("val", "test"):
        sheet = book.create_sheet(title)
        sheet.append(["id", "prediction", "reference", "total"])
        sheet.append([7, f"{title}_x000D_\nend", 1.5, "=1+1"])
        sheet["A2"].number_format = "000"
    book.save(tmp_path / "two.xlsx")
    book["val"].sheet_state = "hidden"
    book.save(tmp_path / "one.xlsx")
    table = read_pairs(tmp_path / "one.xlsx")
    assert (table.ids, table.predictions, table.references) == (["007"], ["test\nend"], [("1.5",)])
    assert read_pairs(tmp_path / "two.xlsx", columns=Columns(sheet="VAL")).predictions == ["val\nend"]


def test_a_merged_cell_stands_for_all_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in (["prediction", "reference"], ["A.", "X."], ["B."], ["C."]):
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.save(tmp_path / "a.xlsx")
    assert read_pairs(tmp_path / "a.xlsx").references == [("X.",), ("X.",), ("",)]


def test_parquet_images_are_not_loaded(tmp_path):
    needed = {"prediction": "A.", "reference": ["X."], "label": [0, 1]}
    path = save(tmp_path / "a.parquet", [{"image": {"bytes": b"png"}, "embedding": [0.5], **needed}])
    with open_records(path, Columns(), fields=["Label"]) as source:
        assert list(source.rows) == [(1, needed)]


def test_a_long_cell_leaves_the_shared_csv_limit_alone(tmp_path):
    report = "Clear. " * 28_000
    assert read_pairs(save(tmp_path / "a.csv", f"pred,ref\n{report},X.\n")).predictions == [report]
    with pytest.raises(csv.Error, match="field limit"):
        list(csv.reader(io.StringIO(report)))


def test_a_corpus_is_numbered_as_its_lines_are(tmp_path):
    assert list(iter_reports(save(tmp_path / "a.txt", "\nB.\n\n"))) == [("1", ""), ("2", "B.")]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_a_corpus_is_read_as_it_is_consumed(tmp_path, monkeypatch, name):
    monkeypatch.setattr(text, "BLOCK_BYTES", 1000)
    rows = [[f"s{number}", "Clear."] for number in range(4000)]
    records = [{"id": key, "report": report} for key, report in rows]
    path = save(tmp_path / name, as_csv([["id", "report"], *rows]) if name == "a.csv" else as_jsonl(records))
    reports = iter_reports(path)
    assert next(reports) == ("s0", "Clear.")
    with path.open("ab") as file:
        file.write(("late,5°\n" if name == "a.csv" else '{"id": "late", "report": "5°"}').encode("cp1252"))
    assert list(reports)[-2:] == [("s3999", "Clear."), ("late", "5°")]


def test_an_id_column_outweighs_the_index_that_filtering_left(tmp_path):
    table = {"columns": ["study_id", "pred"], "index": [7, 2], "data": [["s1", "A."], ["s2", "B."]]}
    references = save(tmp_path / "b.json", json.dumps({"s2": "Y.", "s1": "X."}))
    pairs = read_pairs(save(tmp_path / "a.json", json.dumps(table)), references)
    assert (pairs.ids, pairs.references) == (["s1", "s2"], [("X.",), ("Y.",)])


def test_redirected_input_is_read_whole_each_time(tmp_path, monkeypatch):
    """On macOS, every opening of /dev/stdin shares one position."""
    with save(tmp_path / "a.txt", "Lungs clear.\n").open("rb") as redirected, monkeypatch.context() as patch:
        patch.setattr(type(tmp_path), "open", lambda *_: os.fdopen(os.dup(redirected.fileno()), "rb"))
        assert [list(iter_reports("/dev/stdin")) for _ in range(2)] == [[("1", "Lungs clear.")]] * 2


def test_text_formats_import_nothing_heavy(tmp_path):
    paths = [save(tmp_path / name, PAIR_FILES[name]) for name in ("pairs.json", "pairs.csv")]
    script = (
        "import sys; from radscore.files.reading import read_systems; read_systems(sys.argv[1:]);"
        "print({'pandas', 'pyarrow', 'openpyxl', 'numpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, *paths], text=True).strip() == "set()"


def test_flags_become_one_argument():
    received = []
    command = click.command()(column_options(lambda columns: received.append(columns)))
    CliRunner().invoke(command, [])
    CliRunner().invoke(command, ["--id-column", "acc", "--no-header", "--blank-lines", "skip"])
    assert received == [Columns(), Columns(id="acc", header=False, blank_lines="skip")]


@pytest.mark.parametrize(
    ("system", "names"),
    [
        ("hiia", ["res.csv", "gts.csv"]),
        ("aamn", ["res.csv", "gts.csv"]),
        ("moerad", ["preds.csv", "gts.csv"]),
        ("moerad", ["MoERad.json"]),
        ("qwen3_8b_dino", ["test_result.json", "test_refs.json"]),
        ("llama32_11b_vision", ["test_output.json", "../moerad/gts.csv"]),
        ("qwen2_vl_7b", ["test_output.json", "../moerad/MoERad.json"]),
    ],
)
def test_published_outputs_read_as_they_are(system, names):
    converted = f"data/pairs/iu_{system}.jsonl"
    originals = [shared_path(f"data/original/{system}/{name}") for name in names]
    records = shared_rows(converted)
    for table in (read_pairs(*originals), read_pairs(shared_path(converted))):
        assert table.predictions == [record["prediction"] for record in records]
        assert table.references == [(record["reference"],) for record in records]


def test_a_published_result_table_reads_as_it_is():
    path = shared_path("data/original/green_result_table/lung.csv")
    with path.open(encoding="utf-8", newline="") as file:
        assert read_pairs(path).predictions == [row["predictions"] for row in csv.DictReader(file)]
