"""Whatever is written is read back, and whatever is broken is refused cleanly."""

import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from radscore.errors import InputError
from radscore.files.reading import iter_reports, read_pairs, read_systems
from support.report_files import RECORDS, ROWS, as_csv, as_jsonl, save

quick = settings(derandomize=True, deadline=None, max_examples=100, database=None)
texts = st.text("ab1 ,;\t|\"'\n.°’{\\\x0c", max_size=12)
sentences = st.lists(
    st.sampled_from(["no", "edema,", "mass;", '"boot"', "findings,", "report", "5°", "T12,", "NA", "|"]),
    min_size=1,
    max_size=5,
).map(lambda words: " ".join(words) + " seen.")
names = st.sampled_from(
    ["id", "uid", "prediction", "references", "report", "label", "columns", "data", "x", ""]
)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=4),
    max_leaves=10,
)
fragments = st.lists(names | st.sampled_from([*',;\t"\n\n\n\r 0', "s1", "A.", "sep=;", "['", "']"])).map(
    "".join
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("reading")


@quick
@given(
    pairs=st.lists(st.tuples(texts, texts), min_size=1, max_size=5),
    delimiter=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    data=st.data(),
)
def test_tables_join_back_in_any_order(folder, pairs, delimiter, encoding, data):
    rows = [["study_id", "report"], *([index, pair[0]] for index, pair in enumerate(pairs))]
    truth = data.draw(st.permutations([{"id": index, "gt": pair[1]} for index, pair in enumerate(pairs)]))
    table = read_pairs(
        save(folder / "a.csv", as_csv(rows, delimiter).encode(encoding)),
        save(folder / "b.json", as_jsonl(truth).encode(encoding)),
    )
    assert table.predictions == [prediction for prediction, _ in pairs]
    assert table.references == [(reference,) for _, reference in pairs]


@quick
@given(reports=st.lists(sentences | st.just(""), min_size=1, max_size=6).filter(any), quoted=st.booleans())
def test_no_line_is_lost_or_split(folder, reports, quoted):
    content = as_csv([[report] for report in reports]) if quoted else "".join(f"{line}\n" for line in reports)
    table = read_pairs(save(folder / "a.csv", content), save(folder / "b.txt", "Clear.\n" * len(reports)))
    assert table.predictions == reports


@quick
@given(
    references=st.lists(texts, min_size=1, max_size=4),
    spell=st.sampled_from([str, json.dumps, lambda items: str(np.array(items, object))]),
)
def test_a_list_in_a_cell_gives_its_items(folder, references, spell):
    path = save(folder / "a.csv", as_csv([["pred", "gt"], ["A.", spell(references)]]))
    assert read_pairs(path).references == [tuple(references)]


LAYOUTS = {
    "a.xlsx": lambda rows, records: rows,
    "a.parquet": lambda rows, records: records,
    "records.json": lambda rows, records: json.dumps(records, indent=1),
    "split.json": lambda rows, records: json.dumps({"columns": rows[0], "data": rows[1:]}),
    "columns.json": lambda rows, records: json.dumps({n: [each[n] for each in records] for n in rows[0]}),
    "a.tsv": lambda rows, records: as_csv(rows, "\t"),
}


@pytest.mark.parametrize("name", LAYOUTS)
@settings(quick, max_examples=15)
@given(
    pairs=st.lists(st.tuples(sentences | st.just(""), sentences | names), min_size=1, max_size=4),
    header=st.permutations(["id", "prediction", "reference", "note"]),
)
def test_every_layout_gives_back_its_pairs(folder, name, pairs, header):
    records = [
        {"id": f"s{row}", "prediction": ours, "reference": theirs, "note": ours[::-1]}
        for row, (ours, theirs) in enumerate(pairs)
    ]
    rows = [header, *([record[column] for column in header] for record in records)]
    table = read_pairs(save(folder / name, LAYOUTS[name](rows, records)))
    assert list(zip(table.predictions, table.references, strict=True)) == [(a, (b,)) for a, b in pairs]


def _check_read_or_refused(path):
    """Any other exception fails the test."""
    for read in (
        lambda: read_pairs(path, fields=["label"]).predictions,
        lambda: read_systems([path, path], path, fields=["label"])[1].predictions,
        lambda: [report for _, report in iter_reports(path)],
    ):
        try:
            reports = read()
        except InputError as error:
            assert error.__context__ is None and "lungs" not in str(error)
        else:
            assert reports and all(isinstance(report, str) for report in reports)


@quick
@given(values=st.lists(json_values, max_size=3))
def test_any_json(folder, values):
    _check_read_or_refused(save(folder / "a.json", "\n".join(map(json.dumps, values))))


@quick
@given(content=fragments | st.binary(max_size=30))
def test_any_text(folder, content):
    _check_read_or_refused(save(folder / "a.csv", content))


def _patched(whole, position, patch):
    position %= len(whole)
    return whole[:position] + patch + whole[position + len(patch) :]


damage = {
    "position": st.integers(0, 10_000),
    "patch": st.binary(min_size=1, max_size=8) | fragments.map(str.encode),
}


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.xlsx", ROWS), ("a.parquet", RECORDS), ("a.csv", as_csv(ROWS)), ("a.jsonl", as_jsonl(RECORDS))],
    ids=["xlsx", "parquet", "csv", "jsonl"],
)
@settings(quick, max_examples=20)
@given(**damage)
def test_damaged_files(folder, name, content, position, patch):
    whole = save(folder / name, content).read_bytes()
    _check_read_or_refused(save(folder / name, _patched(whole, position, patch)))


@settings(quick, max_examples=20)
@given(**damage)
def test_a_damaged_sheet_in_a_sound_archive(folder, position, patch):
    sound = zipfile.ZipFile(io.BytesIO(save(folder / "a.xlsx", ROWS).read_bytes()))
    with zipfile.ZipFile(folder / "a.xlsx", "w") as archive:
        for name in sound.namelist():
            xml = sound.read(name)
            archive.writestr(name, _patched(xml, position, patch) if name.endswith("sheet1.xml") else xml)
    _check_read_or_refused(folder / "a.xlsx")
