"""Training a Resident, from a data folder to a model folder."""

import hashlib
import json
import logging
import os
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import filelock
import numpy as np
import torch

from radscore.errors import InputError, OptionError, StorageError, WeightsError, unknown
from radscore.files.reading.formats import FilePath
from radscore.files.writing import is_leftover
from radscore.inference.devices import Placement, place
from radscore.inference.progress import progress_bar
from radscore.inference.runtime import Runtime
from radscore.march.radgenome import Layout, Scan, read_labels, read_reported_scans
from radscore.march.resident.checkpoint import FILE, STORED, load_resident, model_file, save_resident
from radscore.march.resident.features import FOLDER, FeatureStore
from radscore.march.resident.interrupts import HeldInterrupts
from radscore.march.resident.language import build_tiny, load_pretrained
from radscore.march.resident.model import Resident
from radscore.march.resident.prompts import Prompt, answer
from radscore.march.resident.published import load_radfm
from radscore.march.resident.reader import Reader
from radscore.march.resident.sizes import SIZES, Recipe, Size
from radscore.march.resident.trainer import PROGRESS, Course, ResidentTrainer
from radscore.pipeline.labelling import ct_labels
from radscore.pipeline.scoring import score

logger = logging.getLogger("radscore")

SCORERS = ("BLEU-1", "BLEU-4", "METEOR", "ROUGE-L")


def train(
    data: FilePath,
    output: FilePath,
    *,
    size: str = "small",
    language_model: str | None = None,
    vision: str | None = None,
    prompt: FilePath | None = None,
    start_from: FilePath | None = None,
    labels: FilePath | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    seed: int = 0,
    scorers: Sequence[str] = SCORERS,
    evaluation_studies: int = 64,
    save_seconds: float = 600,
    device: str = "auto",
    dtype: str = "float32",
    cache: FilePath | None = None,
    progress: bool = True,
) -> Path:
    """Train a Resident into the folder `output`. The same call resumes it, or finds it finished.

    Args:
        data: A folder in RadGenome-ChestCT's layout.
        size: "small" needs no download. "paper" has the published sizes and recipe.
        language_model: Any causal language model, by Hub name or path.
        vision: RadFM's weights for the ViT and the Perceiver.
        prompt: A file with a prompt template.
        start_from: A Resident to train further, such as a converted Reg2RG.
        labels: A table of the 18 abnormalities. By default the data's own, or else the CT-CE classifier's.
        scorers: What is scored, under the protocol "march", on `evaluation_studies` of the valid split.
        save_seconds: The most work that a kill can cost.
        cache: Where the frozen ViT's features are kept, by default in `output`.
    """
    if size not in SIZES:
        raise unknown("size", size, SIZES)
    if start_from and (vision or prompt):
        raise OptionError("A Resident to start from brings its own vision weights and prompt.")
    if not 0 <= seed < 2**32 or evaluation_studies < 0:
        raise OptionError("The seed must be from 0 to 2**32 - 1, and evaluation_studies from 0 up.")
    recipe = _recipe(SIZES[size].recipe, epochs=epochs, batch_size=batch_size, learning_rate=learning_rate)
    runtime, output = Runtime(device=device, dtype=dtype, progress=progress), Path(output)
    placement, wording = _placement(runtime), Prompt.read(prompt) if prompt else Prompt()
    scans = read_reported_scans(data, "train")
    held_out = _held_out(data, evaluation_studies)
    if labels is None and Layout.of(data, "train").labels.exists():
        labels = Layout.of(data, "train").labels
    given = read_labels(labels, scans) if labels else None
    settings = {
        "size": size,
        **asdict(recipe),
        "seed": seed,
        "prompt": wording.template,
        "data": _digest([[scan.id, scan.texts] for scan in scans]),
        "labels": _digest(given),
        **{
            name: os.fspath(value) if value else None
            for name, value in (
                ("language_model", language_model),
                ("vision", vision),
                ("start_from", start_from),
            )
        },
    }

    def scores(drafts: list[str], references: list[str]) -> dict[str, float]:
        options: dict[str, Any] = {"protocol": "march", "device": device, "progress": False}
        return dict(score(drafts, references, scorers=list(scorers), **options).scores)

    with _alone_in(output), _own_global_state(seed):
        if _stored_training(output / FILE, settings):
            (output / PROGRESS).unlink(missing_ok=True)
            return output
        if held_out:
            scores(["Lungs are clear."], ["Lungs are clear."])  # a scorer that cannot run fails now
        present = given or _classified(scans, runtime)
        saved = _stored_training(output / PROGRESS, settings)
        if origin := output / PROGRESS if saved else start_from:
            resident = load_resident(model_file(origin), placement, language_model=language_model)
        else:
            resident = _new(SIZES[size], scans, wording, language_model, vision, placement)
        if resident.sizes.view != SIZES[size].architecture.view:
            raise OptionError(f"{start_from} is not of the size {size!r}, whose recipe would not suit it.")
        resident.heads_trained = True
        folder = Path(cache or output / FOLDER)
        store = FeatureStore(resident.eyes.vision_encoder, resident.sizes.view, folder, writes=True)
        _prepare(resident, store, scans, held_out, progress)

        def evaluate() -> dict[str, float]:
            readings = Reader(resident, store, runtime).read(held_out, drafts=True)
            references = [scan.report(each.regions) for scan, each in zip(held_out, readings, strict=True)]
            return scores([each.draft for each in readings], references) if readings else {}

        steps_done = saved["step"] if saved else 0
        course = Course(
            scans=scans, labels=present, store=store, recipe=recipe, seed=seed, steps_done=steps_done
        )
        with (
            progress_bar("training", course.steps - steps_done, unit="steps", enabled=progress) as bar,
            HeldInterrupts() as interrupts,
        ):
            trainer = ResidentTrainer(
                resident,
                course,
                output,
                placement=placement,
                settings=settings,
                scores=evaluate,
                save_seconds=save_seconds,
                interrupts=interrupts,
                bar=bar,
            )
            trainer.train()
            training = {"settings": settings, "step": course.steps, "history": trainer.history}
            save_resident(resident, output / FILE, training=training)
            (output / PROGRESS).unlink(missing_ok=True)
    return output


def _recipe(usual: Recipe, **changes: Any) -> Recipe:
    given = {name: value for name, value in changes.items() if value is not None}
    for name, value in given.items():
        if not 0 < value < float("inf"):
            raise OptionError(f"{name} must be above 0, not {value}.")
    return replace(usual, **given)


def _placement(runtime: Runtime) -> Placement:
    if int(os.environ.get("WORLD_SIZE", 1)) > 1 or runtime.device not in ("auto", "cpu", "cuda", "mps"):
        raise OptionError(
            "The Resident trains in one process on one device. Choose a GPU with CUDA_VISIBLE_DEVICES."
        )
    if runtime.dtype == "float16":
        raise OptionError("The Resident trains in float32 or bfloat16.")
    return place(runtime)


def _held_out(data: FilePath, count: int) -> list[Scan]:
    if not count or not Layout.of(data, "valid").reports.exists():
        return []
    scans = read_reported_scans(data, "valid")
    return scans[:: max(1, len(scans) // count)][:count]


def _classified(scans: Sequence[Scan], runtime: Runtime) -> list[list[bool]]:
    reports = [scan.report() for scan in scans]
    found = ct_labels(reports, device=runtime.device, progress=runtime.progress)
    return [list(labels.values()) for labels in found]


def _new(
    size: Size,
    scans: Sequence[Scan],
    prompt: Prompt,
    language_model: str | None,
    vision: str | None,
    placement: Placement,
) -> Resident:
    if name := language_model or size.language_model:
        language = load_pretrained(os.fspath(name), placement)
    else:
        language = build_tiny(text for scan in scans for text in (*prompt.texts(1), answer(scan.texts)))
    resident = Resident(size.architecture, language, prompt)
    if weights := vision or size.vision:
        load_radfm(resident.eyes, os.fspath(weights))
    return resident.to(placement.device).eval()


def _prepare(
    resident: Resident, store: FeatureStore, scans: Sequence[Scan], held_out: Sequence[Scan], progress: bool
) -> None:
    """Computes all features, so that a bad file stops the run before its first step."""
    too_long = 0
    with progress_bar("encoding", len(scans) + len(held_out), unit="scans", enabled=progress) as bar:
        for number, scan in enumerate([*scans, *held_out]):
            regions = [region for region in store[scan].regions if region in scan.texts]
            if not regions:
                raise InputError(f"No region of {scan.volume} has both a text and a mask that is not empty.")
            length = resident.prompt_length(len(regions)) + len(resident.answer_ids(scan, regions))
            too_long += number < len(scans) and length > resident.max_tokens
            bar.update()
    if too_long:
        logger.warning(
            f"{too_long} of {len(scans)} training examples are cut to {resident.max_tokens} tokens."
        )


def _stored_training(path: Path, settings: dict[str, Any]) -> dict[str, Any] | None:
    if not path.exists():
        return None
    try:
        training = STORED.read_record(path)["training"]
    except WeightsError as error:
        raise WeightsError(f"{error} To train from the start, move it away.") from None
    stored = training.get("settings", {})
    if changed := [name for name, value in settings.items() if stored.get(name) != value]:
        raise OptionError(
            f"{path} comes from a run that differs in: {', '.join(changed)}. Choose another folder."
        )
    return dict(training)


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    lock = filelock.FileLock(folder / ".lock", blocking=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
        # A kill during a write leaves these, and each may be as large as a checkpoint.
        for file in filter(is_leftover, [*folder.iterdir(), *folder.glob(f"{FOLDER}/.*")]):
            file.unlink(missing_ok=True)
    except filelock.Timeout:
        raise StorageError(f"Another run is training in {folder}.") from None
    except OSError as error:
        raise StorageError(f"Cannot write {folder}: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _own_global_state(seed: int) -> Iterator[None]:
    """The Trainer seeds every global generator and, in transformers 4, sets variables for accelerate."""
    python, numpy, variables = random.getstate(), np.random.get_state(), dict(os.environ)
    try:
        with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
            torch.manual_seed(seed)
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)
        for name in [name for name in os.environ if name.startswith("ACCELERATE_")]:
            if name in variables:
                os.environ[name] = variables[name]
            else:
                del os.environ[name]
