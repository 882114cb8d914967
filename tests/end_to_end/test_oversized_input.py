"""Files that would take gigabytes or hours are refused by a process that may use neither."""

import io
import resource
import subprocess
import sys
import zipfile

import numpy as np
import pyarrow
import pyarrow.parquet
import pytest

from support.report_files import ROWS, save

MB = 1 << 20
SHEET = "xl/worksheets/sheet1.xml"
PAIR = '<row><c t="str"><v>pred</v></c><c t="str"><v>gt</v></c></row>'


def repeated(start, piece, times):
    def write(path):
        with path.open("wb") as file:
            file.write(start)
            file.writelines(piece for _ in range(times))

    return write


def sparse(size):
    def write(path):
        with path.open("wb") as file:
            file.truncate(size)

    return write


def workbook(member, *parts):
    def write(path):
        sound = zipfile.ZipFile(io.BytesIO(save(path, ROWS).read_bytes()))
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name in set(sound.namelist()) - {member}:
                archive.writestr(name, sound.read(name))
            with archive.open(member, "w") as xml:
                for part in parts:
                    xml.write(part.encode())

    return write


def sheet(*rows, before="", after=""):
    opening = '<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData>'
    return workbook(SHEET, before, opening, PAIR, *rows, "</sheetData>", after, "</worksheet>")


def parquet(text, times, *, in_one_row=False):
    def write(path):
        column = pyarrow.DictionaryArray.from_arrays(np.zeros(times, np.int8), [text])
        column = pyarrow.ListArray.from_arrays([0, times], column) if in_one_row else column
        pyarrow.parquet.write_table(pyarrow.table({"report": column}), path, store_schema=False)

    return write


LAUGHS = "".join(f'<!ENTITY a{level + 1} "{f"&a{level};" * 10}">' for level in range(10))
CASES = {
    "huge.csv": (sparse(2000 * MB), "1,073,741,824 bytes"),
    "line.txt": (repeated(b"", b"a" * MB, 60), "bytes in a line"),
    "cell.csv": (repeated(b'pred,gt\n"', b"a\n" * MB, 6), "characters in a cell"),
    "commas.csv": (repeated(b"pred,gt", b"," * MB, 20), "16,384 columns"),
    "spaces.csv": (repeated(b"", b" " * MB + b"A b.,X.\n", 2), "no header with a known name"),
    "list.csv": (repeated(b"pred,gt\nA.,[", b"'' " * MB, 3), "texts in a list"),
    "deep.json": (repeated(b"", b"[" * MB, 20), "levels of nesting"),
    "deep.jsonl": (repeated(b"", b'{"a":\n' * MB, 1), "levels of nesting"),
    "wide.json": (repeated(b"[", b"[]," * MB, 30), "commas and brackets"),
    "styles.xlsx": (workbook("xl/styles.xml", "<styleSheet><cellXfs>", *["<xf/>" * MB] * 10), "XML tags"),
    "deep.xlsx": (sheet(*["<a>" * MB] * 10), "XML tags"),
    "cell.xlsx": (sheet('<row><c t="str"><v>', *["a" * MB] * 30, "</v></c></row>"), "characters in a cell"),
    "far.xlsx": (sheet('<row r="2000000000"><c><v>1</v></c></row>'), "5,000,000 rows"),
    "wide.xlsx": (sheet('<row><c r="XFD2"/></row>' * 9000), "50,000,000 cells"),
    "entities.xlsx": (
        sheet('<row><c t="str"><v>&a10;</v></c></row>', before=f'<!DOCTYPE a [<!ENTITY a0 "ha">{LAUGHS}]>'),
        "not a readable xlsx",
    ),
    "rows.parquet": (parquet("", 6_000_000), "5,000,000 rows"),
    "repeats.parquet": (parquet("a" * 100_000, 1_000_000), "bytes once unpacked"),
    "list.parquet": (parquet("a" * 100_000, 1_000_000, in_one_row=True), "bytes once unpacked"),
}


def refusal(*arguments, memory=1000 * MB, stdin=None):
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    command = [sys.executable, "-m", "radscore", *arguments]
    ended = subprocess.run(command, stdin=stdin, preexec_fn=limit, capture_output=True, text=True)
    assert ended.returncode == 1 and ended.stderr.startswith("Error: "), ended.stderr
    return ended.stderr


@pytest.fixture(autouse=True)
def lean_libraries(monkeypatch):
    """These reserve memory that they never touch, by the core or by the gigabyte."""
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    monkeypatch.setenv("ARROW_DEFAULT_MEMORY_POOL", "system")


@pytest.mark.parametrize("name", CASES)
def test_a_file(tmp_path, name):
    write, cause = CASES[name]
    write(path := tmp_path / name)
    assert cause in refusal("--filepath", path, "--scorers", "BLEU-1")
    if name in ("line.txt", "list.parquet"):
        assert cause in refusal("label", path, "--labeler", "findings")
    path.unlink()


@pytest.mark.parametrize(
    ("command", "memory", "cause"),
    [
        ("--scorers BLEU-1 --filepath", 1600 * MB, "1,073,741,824 bytes"),
        ("--scorers BLEU-1 --filepath", 500 * MB, "too large for the memory"),
        ("label --labeler findings", 500 * MB, "bytes in a line"),
        ("label --labeler findings --encoding utf-8", 500 * MB, "NUL byte"),
    ],
)
def test_an_endless_stream(command, memory, cause):
    assert cause in refusal(*command.split(), "/dev/zero", memory=memory)
