"""How every metric's models must be run. The registry enrols each one."""

import logging
import sys
import tempfile
import traceback

import pytest
import torch

import radscore
from radscore.errors import ModelError
from radscore.inference.batching import map_batches
from standins.samples import SENTENCES
from support.commands import command, write_pairs
from support.metrics import TEST_OPTIONS, WITH_MODELS, as_references, load, reward, sample_pairs, score, spec
from support.training import annotated_texts

pytestmark = pytest.mark.usefixtures("standins")
MARKER = "Zebulon4711"


@pytest.fixture
def watch_batches(monkeypatch):
    """Gives a function that has `watch` called with each batch that a metric's models then get."""

    def install(name, watch):
        def watched(run, items, **settings):
            return map_batches(lambda batch: watch(batch) or run(batch), items, **settings)

        score(name, *sample_pairs(name, 1))  # imports the modules that run them
        for module_name, module in list(sys.modules.items()):
            if module_name.startswith("radscore.") and vars(module).get("map_batches") is map_batches:
                monkeypatch.setattr(module, "map_batches", watched)
        radscore.clear_cache()

    return install


@pytest.mark.parametrize("name", WITH_MODELS)
def test_no_batch_is_larger_than_batch_size(name, watch_batches):
    def note(batch):
        # RadGraph first groups reports, as lists of words' pieces, and then batches their windows.
        if not (isinstance(batch[0], list) and isinstance(batch[0][0], list)):
            sizes.append(len(batch))

    sizes = []
    watch_batches(name, note)
    predictions = [f"A nodule of {size} mm." for size in range(6)]
    references = as_references(name, predictions[::-1])
    load(name, batch_size=2).compute(predictions=predictions, references=references)
    assert max(sizes) == 2
    radscore.clear_cache()
    load(name).compute(predictions=predictions, references=references)
    assert max(sizes) > 2


# A judge reads the pair, and label vectors need no reading.
@pytest.mark.parametrize("name", [n for n in WITH_MODELS if n != "green" and spec(n).references != "labels"])
def test_a_groups_reference_is_read_once_for_all_steps(name):
    function, reference = reward(name), SENTENCES[14]
    radscore.clear_cache()
    with annotated_texts() as alone:
        function([reference], reference=[reference])
    radscore.clear_cache()
    with annotated_texts() as in_groups:
        for step in (SENTENCES[:4], SENTENCES[4:8]):
            function(step, reference=[reference] * 4)
    assert in_groups.count(reference) == alone.count(reference) > 0


@pytest.mark.parametrize("name", WITH_MODELS)
def test_a_model_that_fails_leaves_report_text_nowhere(
    name, watch_batches, tmp_path, monkeypatch, caplog, capfd
):
    def run_out_of_memory(batch):
        raise torch.OutOfMemoryError("CUDA out of memory.")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    caplog.set_level(logging.DEBUG)
    texts = [f"{MARKER} has a left effusion.", f"No effusion for {MARKER}."]
    references, function = as_references(name, texts), reward(name)
    options = TEST_OPTIONS.get(name, {})
    add_columns = radscore.score_columns(name, options={name: options})
    watch_batches(name, run_out_of_memory)

    seen = []
    for call in (
        lambda: load(name).compute(predictions=texts, references=references),
        lambda: function(texts, reference=references),
        lambda: add_columns({"prediction": texts, "reference": references}),
    ):
        with pytest.raises(ModelError, match="memory") as failure:
            call()
        seen += [*traceback.format_exception(failure.value), repr(failure.value)]
    if spec(name).references != "labels":
        write_pairs("pairs.json", prediction=texts, reference=texts)
        flags = " ".join(f"--option '{name}.{option}={value}'" for option, value in options.items())
        line = f"radscore --filepath pairs.json --scorers {name},BLEU-1 --output-mode per-file {flags}"
        seen.append(command(line, status=1).output)
        (tmp_path / "pairs.json").unlink()
    seen += [path.read_text("latin-1") for path in tmp_path.rglob("*") if path.is_file()]
    assert MARKER.lower() not in " ".join([*seen, caplog.text, *capfd.readouterr()]).lower()
