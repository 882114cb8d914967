"""A file that cannot be read one way only is refused with its place and cause, and without its text."""

import json

import pyarrow.parquet
import pytest

from radscore.errors import InputError, OptionError
from radscore.files.reading import Columns, iter_reports, limits, read_pairs, read_systems
from support.report_files import RECORDS, ROWS, as_jsonl, save

SECRET = "Zebrafinch nodule 4."
GOOD = json.dumps({"prediction": SECRET, "reference": SECRET}) + "\n"
KEYED = f"id,report\ns1,{SECRET}\ns2,B.\n"


def refusal(read, *args, **options):
    with pytest.raises(InputError) as caught:
        read(*args, **options)
    assert caught.value.__cause__ is None and caught.value.__context__ is None
    assert "Zebrafinch" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.jsonl", GOOD + '{"prediction": null, "reference": "X."}', "line 2: the prediction is null"),
        ("a.jsonl", GOOD + '\n{"prediction": "A.", "reference": NaN}', "line 3: the reference is NaN"),
        ("a.jsonl", GOOD + '{"prediction": "A."}', "line 2: the reference is missing"),
        ("a.jsonl", GOOD + "null\n" + GOOD, "line 2: the prediction is missing"),
        ("a.jsonl", GOOD + GOOD[:25], "line 2, column 16: not valid JSON"),
        ("a.jsonl", GOOD[:-2] + ', "reference": ""}', "a key ('reference') is repeated"),
        ("a.json", f'{{"{SECRET}": "A.", "{SECRET}": "B."}}', "a key is repeated"),
        ("a.json", '[{"pred": 5, "ref": "X."}]', "record 1: the prediction is a number"),
        ("a.json", '[{"pred": ["A.", "B."], "ref": "X."}]', "a list of 2 texts"),
        ("a.json", '[{"pred": "A.", "ref": []}]', "an empty list"),
        ("a.json", '[{"pred": "\\ud83d", "ref": "X."}]', "surrogate"),
        ("a.json", '{"predictions": ["A."], "references": ["X.", "Y."]}', "differ in length (1 and 2)"),
        ("a.json", f'{{"val": [{GOOD}], "test": [{GOOD}]}}', "2 lists of records ('val', 'test')"),
        ("a.json", f'[{{"{SECRET}": 1, "b": 2}}]', "no column of predictions among 2 columns ('b')"),
        ("a.json", '[{"model_prediction": "Impression: A.", "section_findings": "X."}]', "has an impression"),
        ("a.json", "[]", "holds no reports"),
        ("a.json", f'[["s1", "{SECRET}"], ["s2", "B."]]', "may be an id or a first reference"),
        pytest.param("a.json", "[" * 101 + "]" * 101, "100 levels of nesting", id="deep"),
        pytest.param("a.json", "[" * 200_000, "100 levels of nesting", id="deeper"),
        ("a.csv", "pred,hypothesis,gt\nA.,B.,X.\n", "any of 2 columns ('pred', 'hypothesis')"),
        ("a.csv", "pred,pred,gt\nA.,B.,X.\n", "any of 2 columns ('pred', 'pred')"),
        ("a.csv", f'pred,gt\n"A\nB",X.\n{SECRET}, B.,X.\n', "line 4: has 3 cells for 2 columns"),
        ("a.csv", f'pred,gt\nA.,X.\nB.,"{SECRET}\n', "line 3: a quote is not closed"),
        ("a.csv", f"pred,gt\n{SECRET}\n", "line 2: the reference is missing"),
        ("a.csv", f"{SECRET},X.\nB.,Y.\n", "no header with a known name"),
        ("a.csv", "Zebrafinch,Normal\nB.,Y.\n", "no column of predictions among 2 columns."),
        ("a.csv", f"{SECRET}\nB.\n", "holds one report a row"),
        ("a.csv", f"{SECRET}\nfindings\n", "line 2: could be a header or a report"),
        ("a.csv", "run_3\nA.\n", "line 1: could be a header or a report"),
        ("a.csv", "pred,gt\n", "holds no reports"),
        ("a.csv", SECRET.encode("utf-16-le"), "line 1: holds a NUL byte"),
        ("a.xlsx", [["pred", "gt"], ["#NAME?", SECRET]], "row 2: the prediction is a spreadsheet error"),
        ("a.xlsx", [["pred", "gt"], [f"={SECRET}", "X."]], "row 2: the prediction is a formula"),
        ("a.xlsx", b"PK\x03\x04" + SECRET.encode(), "not a readable xlsx workbook"),
        ("a.parquet", b"PAR1" + SECRET.encode(), "not a readable Parquet file"),
        ("a.parquet", "version https://git-lfs", "is not really .parquet"),
        (
            "a.parquet",
            [{"pred": SECRET, "gt": "X."}, {"pred": None, "gt": "Y."}],
            "row 2: the prediction is null",
        ),
        ("a.json", '{"columns": ["pred", "gt"], "data": [["A.", "B.", "X."]]}', "3 values for 2 columns"),
        ("a.json", '{"columns": ["pred", "pred", "gt"], "data": [["A.", "B.", "X."]]}', "any of 2 columns"),
        (
            "a.xlsx",
            [["pred", "ref1", "ref2"], [SECRET, "X.", "#N/A"]],
            "the reference is a spreadsheet error",
        ),
        ("a.csv", "".encode("utf-16"), "holds no reports"),
        ("a.pkl", SECRET, ".pkl files are not read"),
    ],
)
def test_a_faulty_file(tmp_path, name, content, expected):
    message = refusal(read_pairs, save(tmp_path / name, content))
    assert message.startswith(str(tmp_path / name))
    assert expected in message


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        (KEYED, "id,report\ns1,X.\ns3,Y.\ns4,Z.\n", "2 of the 3 ids in"),
        (KEYED + "s3,C.\n", KEYED, "first at line 4 ('s3')"),
        (KEYED + "s1,C.\n", KEYED, "line 4: its id ('s1') repeats that of line 2"),
        (KEYED, KEYED + ",C.\n", "line 4: the id is missing"),
        (f"report,id\ns1,{SECRET}\ns2,B.\n", KEYED, "2 of the 2 ids in"),
        ("id,report\n007,A.\n", "id,report\n7,X.\n", "('007')"),
        ("id,uid,report\n0,a,A.\n1,b,B.\n", "id,uid,report\n0,b,Y.\n1,a,X.\n", "pair up differently"),
        ("id,uid,report\n0,a,A.\n1,b,B.\n", "id,uid,report\n0,c,Y.\n1,d,X.\n", "pair up differently"),
        ("acc,report\na,A.\nb,B.\n", "case,report\nb,Y.\na,X.\n", "not in one order"),
        (",report\na,A.\nb,B.\n", ",report\nb,Y.\na,X.\n", "not in one order"),
        ("patient_id,report\na,A.\n", "Patient ID,report\nb,X.\n", "not in one order"),
        ("s1,A., B.\ns2,C.\n", KEYED, "line 1: has 3 cells for 2 columns"),
        ("A.\nB.\nC.\n", "X.\nY.\n", "has 3 reports but"),
        ("A.\n\nC.\n", "X.\nY.\n\n", "line 2: this blank line could be an empty report"),
        ("A.\n\nC.\n", "X.\n\nZ.\n", "line 2: this blank line could be an empty report"),
        ("id,reference\n1,X.\n", "id,prediction\n1,A.\n", "no column of predictions"),
        ("id,pred,label\n1,A.,0\n", "id,gt,label\n1,X.,1\n", "differ in 'label'"),
    ],
)
def test_files_that_do_not_pair_up(tmp_path, ours, theirs, expected):
    paths = save(tmp_path / "a.csv", ours), save(tmp_path / "b.csv", theirs)
    assert expected in refusal(read_pairs, *paths, fields=["label"])


@pytest.mark.parametrize(
    ("first", "second", "truth", "expected"),
    [
        (f"id,pred,gt\n1,A.,{SECRET}\n", "id,pred,gt\n1,B.,Y.\n", None, "same references, but 1 of 1 differ"),
        ("id,pred,gt\n1,A.,X.\n", "id,pred,gt\n2,B.,X.\n", None, "1 of the 1 ids"),
        (
            "id,pred,gt,c\n1,A.,X.,a\n1,B.,X.,b\n",
            "id,pred,gt,c\n1,B.,X.,b\n1,A.,X.,a\n",
            None,
            "not in one order",
        ),
        (KEYED, "id,report\ns2,B.\ns1,A.\n", "X.\nY.\n", "has no ids by which to sort"),
        ("A.\nB.\n", "A.\nB.\nC.\n", "X.\n\nZ.\n", "has 2 reports but"),
    ],
)
def test_systems_that_do_not_compare(tmp_path, first, second, truth, expected):
    paths = [save(tmp_path / "a.csv", first), save(tmp_path / "b.csv", second)]
    assert expected in refusal(read_systems, paths, truth and save(tmp_path / "c.csv", truth))


@pytest.mark.parametrize(
    ("report", "encoding"),
    [
        ("心拡大なし", "shift_jis"),
        ("Angle of 30°.", "shift_jis"),
        ("肺野に異常はない", "euc_jp"),
        ("两肺未见异常", "gbk"),
        ("Angle of 30°.", "gbk"),
        ("兩側肺野無異常發現", "big5"),
        ("정상 흉부", "euc_kr"),
        ("Лёгкие чистые.", "cp1251"),
        ("Φυσιολογική καρδιά.", "cp1253"),
        ("The patient’s heart is 1°é\x81.", "utf-8"),
    ],
)
def test_another_encoding_does_not_pass_for_windows_1252(tmp_path, report, encoding):
    content = f"pred,gt\n{report},{SECRET}\n".encode(encoding)
    # One byte from another program spoils UTF-8.
    spoilt = content.replace(b"\xc2\x81", b"\xb0") if encoding == "utf-8" else content
    assert "give its encoding with --encoding" in refusal(read_pairs, save(tmp_path / "a.csv", spoilt))
    table = read_pairs(save(tmp_path / "a.csv", content), columns=Columns(encoding=encoding))
    assert table.predictions == [report]


def test_a_parser_that_fails_midway_is_not_chained(tmp_path):
    path = tmp_path / "a.parquet"
    table = pyarrow.table({"pred": [SECRET], "gt": ["X."]})
    pyarrow.parquet.write_table(table, path, compression=None, write_statistics=False)
    path.write_bytes(path.read_bytes().replace(b"nodule", b"nod\xffle"))
    assert "not a readable Parquet file" in refusal(read_pairs, path)
    assert "not a readable Parquet file" in refusal(list, iter_reports(path, column="pred"))


def test_wrong_settings(tmp_path):
    path = save(tmp_path / "a.jsonl", as_jsonl(RECORDS))
    assert "cannot be read" in refusal(read_pairs, tmp_path / "absent.json")
    assert "no column 'mine'" in refusal(read_pairs, path, columns=Columns(prediction="mine"))
    assert "is not ascii text" in refusal(read_pairs, path, columns=Columns(encoding="ascii"))
    assert "no sheet 'b'" in refusal(read_pairs, save(tmp_path / "a.xlsx", ROWS), columns=Columns(sheet="b"))
    assert "Choose one with --column" in refusal(list, iter_reports(path))
    with pytest.raises(OptionError, match="Unknown text encoding"):
        read_pairs(path, columns=Columns(encoding="utf-9"))


def test_a_table_does_not_print_its_reports(tmp_path):
    assert "Zebrafinch" not in repr(read_pairs(save(tmp_path / "a.jsonl", GOOD)))


@pytest.mark.parametrize(
    ("limit", "value", "name", "content", "unit"),
    [
        ("BYTES", 100, "a.jsonl", GOOD * 5, "bytes"),
        ("ROWS", 4, "a.jsonl", GOOD * 5, "rows"),
        ("ROWS", 4, "a.parquet", RECORDS, "rows"),
        ("REPORT_CHARACTERS", 10, "a.jsonl", GOOD, "characters in a report"),
        ("CELLS", 10, "a.xlsx", ROWS, "cells"),
        ("CELLS", 9, "a.jsonl", GOOD * 5, "cells"),
        ("COLUMNS", 2, "a.csv", "id,pred,gt\n1,A.,X.\n", "columns"),
        ("BYTES", 50_000, "a.xlsx", [["pred", "gt"], *[["a" * 30_000] * 2] * 9], "bytes once unpacked"),
        ("BYTES", 50_000, "a.parquet", [{"pred": "a" * 1000, "gt": "X."}] * 100, "bytes once unpacked"),
    ],
)
def test_limits(tmp_path, monkeypatch, limit, value, name, content, unit):
    monkeypatch.setattr(limits, limit, value)
    assert f"over the limit of {value:,} {unit}." in refusal(read_pairs, save(tmp_path / name, content))
