"""Retrieval with the user's own vectors, and reading the data's tables. Neither needs the extra."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import save_file
from sklearn.metrics.pairwise import cosine_similarity

from radscore.annotators.radbert_ct import ABNORMALITIES
from radscore.errors import InputError, OptionError, StorageError
from radscore.march.radgenome import read_labels, read_reported_scans, read_scans
from radscore.march.retrieval import Index, build_index, retrieve
from radscore.march.retrieval.index import Case, Space
from support.commands import command

IDS = [f"c{number}" for number in range(6)]
ANGLES = np.arange(6) * np.pi / 3
CIRCLE = np.stack([np.cos(ANGLES), np.sin(ANGLES)], axis=1)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Six cases around a circle, of which the first two are one patient's, and an index of them."""
    monkeypatch.chdir(tmp_path)
    rows = [f"{key},p{max(number, 1)},Report {number}.\n" for number, key in enumerate(IDS)]
    (tmp_path / "cases.csv").write_text("id,patient,report\n" + "".join(rows))
    np.savez("cases.npz", ids=IDS[::-1], image=CIRCLE[::-1], text=-CIRCLE[::-1], model="clip")
    np.savez("new.npz", ids=["s1", "c0", "valid_3_a_1.nii.gz"], image=[[1, 0.1]] * 3, model="clip")
    build_index("cases.csv", "index", embeddings="cases.npz")
    return tmp_path


def retrieved(folder, drafts, embeddings="new.npz"):
    (folder / "drafts.csv").write_text(drafts)
    return json.loads(retrieve("drafts.csv", "out.jsonl", index="index", embeddings=embeddings).read_text())


def found(study):
    return {name: [case["id"] for case in cases] for name, cases in study["evidence"].items()}


def test_another_models_drafts_get_their_nearest_cases(folder):
    (folder / "drafts.csv").write_text("study_id,Patient ID,generated,ground_truth\ns1,new,Draft.,Truth.\n")
    command("radscore march retrieve drafts.csv --index index --embeddings new.npz --output out.jsonl")
    study = json.loads((folder / "out.jsonl").read_text())
    assert found(study) == {"image": ["c0", "c5", "c2"], "text": ["c3", "c4", "c2"]}
    assert study.pop("evidence")["image"][0] == {"id": "c0", "report": "Report 0.", "similarity": 0.995}
    assert study == {"id": "s1", "patient": "new", "prediction": "Draft.", "reference": "Truth."}


@pytest.mark.parametrize("row", ["s1,p1", "c0,spelt otherwise"])
def test_a_study_never_retrieves_its_own_patient(folder, row):
    study = retrieved(folder, f"id,patient,report\n{row},Draft.\n")
    assert found(study)["image"] == ["c5", "c2", "c4"]
    assert "reference" not in study


@pytest.mark.parametrize("header", ["prediction,target", "output,report", "pred,gt"])
def test_references_are_recognised_as_in_scoring(folder, header):
    study = retrieved(folder, f"id,patient,{header}\ns1,new,Draft.,Truth.\n")
    assert (study["prediction"], study["reference"]) == ("Draft.", "Truth.")


def test_a_patient_is_read_from_a_radgenome_name_but_never_guessed(folder):
    assert retrieved(folder, "id,prediction\nvalid_3_a_1,Draft.\n")["patient"] == "valid_3"
    with pytest.raises(InputError, match="line 2: the patient is unknown"):
        retrieved(folder, "id,prediction\ns1,Draft.\n")


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"model": "other"}, "built with own embeddings of clip"),
        ({"image": [[1, 2, 3]]}, "have 2 values, not 3"),
        ({"image": [[1, np.nan]]}, "finite"),
        ({"image": [[1, -1e300]]}, "finite"),
        ({"ids": ["s2"]}, "lacks 1 of the 1 studies"),
        ({"ids": np.array(["s1"], dtype=object)}, "pickles"),
    ],
)
def test_vectors_that_do_not_fit_are_refused(folder, arrays, message):
    np.savez("bad.npz", **{"ids": ["s1"], "image": [[1, 0]], "model": "clip", **arrays})
    with pytest.raises(InputError, match=message):
        retrieved(folder, "id,patient,prediction\ns1,new,Draft.\n", "bad.npz")
    assert not (folder / "out.jsonl").exists()


def test_inputs_are_never_overwritten(folder):
    with pytest.raises(OptionError, match="is no index"):
        build_index("cases.csv", "cases.npz", embeddings="cases.npz")
    (folder / "drafts.jsonl").touch()
    with pytest.raises(OptionError, match="is being read"):
        retrieve("drafts.jsonl", "drafts.jsonl", index="index", embeddings="new.npz")


def test_format_1_opens_and_later_or_damaged_files_are_refused(tmp_path):
    def stored(version, cases=b'[{"id": "a", "patient": "p", "report": "Clear."}]'):
        tensors = {"cases": np.frombuffer(cases, np.uint8), "image": np.ones((1, 2), np.float32)}
        record = json.dumps({"format": version, "models": {"image": "own embeddings"}})
        save_file(tensors, tmp_path / "index", {"radscore.index": record})
        return tmp_path / "index"

    assert Index.load(stored(1)).cases == [("a", "p", "Clear.")]
    with pytest.raises(StorageError, match="later radscore"):
        Index.load(stored(2))
    with pytest.raises(StorageError, match="damaged") as raised:
        Index.load(stored(1, b'[{"report": "Clear'))
    assert raised.value.__context__ is None


def test_an_index_with_any_byte_changed_is_refused_or_whole(folder):
    path, whole = folder / "index", Index.load("index")
    content, refused = path.read_bytes(), 0
    for place in range(len(content)):
        path.write_bytes(content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :])
        try:
            found = Index.load(path)
        except StorageError as error:
            refused += "damaged" in str(error)
        else:  # only the checksum's own name was hit
            assert found.cases == whole.cases
            np.testing.assert_equal(found.spaces, whole.spaces)
    assert refused > len(content) - 20


def test_vectors_that_unpack_to_too_much_are_refused(folder, monkeypatch):
    monkeypatch.setattr("radscore.march.retrieval.embeddings.MAX_BYTES", 100_000)
    np.savez_compressed("bad.npz", ids=["s1"], image=np.zeros((1, 100_000)))
    with pytest.raises(InputError, match="limit of 100,000 bytes when unpacked"):
        retrieved(folder, "id,patient,prediction\ns1,new,Draft.\n", "bad.npz")


def test_equally_near_cases_come_in_the_indexs_order():
    cases = [Case(str(row), f"p{row // 2}", "") for row in range(200)]
    index = Index(cases, {"text": Space("", np.ones((200, 2)))})
    [nearest] = index.search("text", np.ones((1, 2)), [("0", "p1")])
    assert [case["id"] for case in nearest] == ["4", "6", "8"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(0, 1000), st.lists(st.sampled_from("abcdefghijklmnop"), min_size=1, max_size=60))
def test_search_gives_the_best_case_of_the_best_other_patients(seed, patients):
    query, *keys = np.random.default_rng(seed).normal(size=(len(patients) + 1, 4))
    cases = [Case(str(row), patient, "") for row, patient in enumerate(patients)]
    [nearest] = Index(cases, {"text": Space("", np.array(keys))}).search("text", query[None], [("q", "a")])
    similarities = cosine_similarity([query], keys)[0]
    best = [similarities[np.array(patients) == patient].max() for patient in set(patients) - {"a"}]
    assert [case["similarity"] for case in nearest] == pytest.approx(sorted(best)[::-1][:3], abs=1e-4)


def test_the_tables_are_read_as_published(tmp_path):
    for name in ("valid_preprocessed/valid_1/valid_1a/valid_1_a_1", "valid_region_mask/seg_valid_1_a_1/lung"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / f"{name}.nii.gz").touch()
    rows = [",Whole.", "lung,Old.", "lung/left lung,Part.", 'lung,"Clear,\nopen."', "bone,Intact.", "heart,"]
    (tmp_path / "radgenome_files").mkdir()
    (tmp_path / "radgenome_files/validation_region_report.csv").write_text(
        "Volumename,Anatomy,Sentence\n" + "".join(f"valid_1_a_1.nii.gz,{row}\n" for row in rows)
    )
    [scan] = read_scans(tmp_path, "valid")
    assert (scan.id, scan.patient, scan.report()) == ("valid_1_a_1", "valid_1", "Intact. Clear, open.")

    # Reg2RG skips a volume without a report, so it needs no masks.
    (tmp_path / "valid_preprocessed/valid_1/valid_1a/valid_1_a_2.nii.gz").touch()
    assert read_reported_scans(tmp_path, "valid") == [scan]

    labels, header = tmp_path / "labels.csv", ",".join(["VolumeName", *ABNORMALITIES[::-1]])
    labels.write_text(f"{header}\nvalid_1_a_1.nii.gz,1.0,True{',0' * 16}\n")
    assert read_labels(labels, [scan]) == [[False] * 16 + [True] * 2]
    labels.write_text(f"{header}\nvalid_1_a_1.nii.gz,-1{',0' * 17}\n")
    with pytest.raises(InputError, match="line 2: a label is not"):
        read_labels(labels, [scan])
