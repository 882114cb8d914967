"""transformers' Trainer, with an order of studies and a saved state that make a resumed run exact."""

import json
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from radscore.errors import ModelError
from radscore.files.writing import write_text
from radscore.inference.devices import Placement
from radscore.inference.tensors import Tensors
from radscore.march.radgenome import Scan
from radscore.march.resident.checkpoint import OPTIMIZER, STORED, own_weights, save_resident
from radscore.march.resident.features import FeatureStore
from radscore.march.resident.interrupts import HeldInterrupts
from radscore.march.resident.model import Example, Resident
from radscore.march.resident.sizes import Recipe

PROGRESS = "progress.safetensors"
HISTORY = "history.json"


@dataclass(frozen=True, kw_only=True)
class Course(torch.utils.data.IterableDataset[Example]):
    """The examples of all epochs, from a given step on."""

    scans: Sequence[Scan]
    labels: Sequence[list[bool]]
    store: FeatureStore
    recipe: Recipe
    seed: int
    steps_done: int

    @property
    def steps(self) -> int:
        return math.ceil(self.recipe.epochs * len(self.scans) / self.recipe.batch_size)

    def epochs_after(self, step: int) -> int:
        return min(step * self.recipe.batch_size // len(self.scans), self.recipe.epochs)

    def rate_after(self, step: int) -> float:
        """As a share of the full learning rate."""
        warmed = min(1.0, (step + 1) / self.recipe.warm_up_steps)
        return warmed * (1 - step / self.steps if self.recipe.decays else 1)

    def __iter__(self) -> Iterator[Example]:
        random = np.random.default_rng(self.seed)
        order = np.concatenate([random.permutation(len(self.scans)) for _ in range(self.recipe.epochs)])
        for number in order[self.steps_done * self.recipe.batch_size :]:
            yield Example(self.scans[number], self.store[self.scans[number]], self.labels[number])


class _OneDevice(transformers.TrainingArguments):
    @property
    def n_gpu(self) -> int:
        return min(super().n_gpu, 1)


class ResidentTrainer(transformers.Trainer):
    def __init__(
        self,
        resident: Resident,
        course: Course,
        output: Path,
        *,
        placement: Placement,
        settings: dict[str, Any],
        scores: Callable[[], dict[str, float]],
        save_seconds: float,
        interrupts: HeldInterrupts,
        bar: Any,
    ) -> None:
        self._resident, self._course, self._output = resident, course, output
        self._settings, self._scores = settings, scores
        self.history: list[dict[str, float]] = []
        self._trained = {name: each for name, each in own_weights(resident).items() if each.requires_grad}
        recipe, start = course.recipe, course.steps_done
        optimizer = torch.optim.AdamW(
            self._trained.values(), recipe.learning_rate, weight_decay=0, fused=True
        )
        if start:
            self._resume(optimizer)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: course.rate_after(start + step))
        arguments = _OneDevice(
            output_dir=str(output),
            max_steps=course.steps - start,
            per_device_train_batch_size=recipe.batch_size,
            use_cpu=placement.device.type == "cpu",
            bf16=placement.dtype == torch.bfloat16,
            seed=course.seed,
            save_strategy="no",
            logging_strategy="no",
            report_to=[],
            disable_tqdm=True,
            remove_unused_columns=False,
            dataloader_pin_memory=False,
            accelerator_config={"dispatch_batches": False},
        )
        super().__init__(
            model=resident,
            args=arguments,
            train_dataset=course,
            data_collator=lambda examples: {"batch": _Batch(examples)},
            optimizers=(optimizer, schedule),
            callbacks=[_Steps(course, self._save_progress, save_seconds, interrupts, bar)],
        )
        self.remove_callback(transformers.PrinterCallback)

    def compute_loss(self, model: Any, inputs: Any, *_: Any, **__: Any) -> Any:
        loss = model(inputs["batch"].examples, self._course.recipe.shuffles_regions)["loss"]
        if not loss.isfinite():
            raise ModelError(f"The loss is not finite at step {self._step}. Lower the learning rate.")
        self._loss = loss.item()
        return loss

    def evaluate(self, *_: Any, **__: Any) -> dict[str, float]:
        self._resident.eval()
        scores = self._scores()
        epoch = self._course.epochs_after(self._step)
        self.history.append({"epoch": epoch, "step": self._step, "last_loss": self._loss, **scores})
        write_text(self._output / HISTORY, json.dumps(self.history, indent=2))
        self.control.should_evaluate = False
        return scores

    @property
    def _step(self) -> int:
        return self._course.steps_done + self.state.global_step

    def _save_progress(self) -> None:
        assert self.optimizer
        moments = {
            f"{kind}.{name}": value
            for name, weight in self._trained.items()
            for kind, value in self.optimizer.state.get(weight, {}).items()
        }
        training = {"settings": self._settings, "step": self._step, "history": self.history}
        save_resident(self._resident, self._output / PROGRESS, training=training, optimizer=moments)

    def _resume(self, optimizer: torch.optim.Optimizer) -> None:
        self.history = STORED.read_record(self._output / PROGRESS)["training"]["history"]
        for key, value in Tensors.read(self._output / PROGRESS).under(OPTIMIZER).by_name.items():
            kind, _, name = key.partition(".")
            optimizer.state[self._trained[name]][kind] = value.to(self._trained[name].device, copy=True)


@dataclass(frozen=True)
class _Batch:
    """Keeps the Trainer from taking the examples apart in search of tensors."""

    examples: list[Example]


class _Steps(transformers.TrainerCallback):
    def __init__(
        self,
        course: Course,
        save: Callable[[], None],
        save_seconds: float,
        interrupts: HeldInterrupts,
        bar: Any,
    ) -> None:
        self._interrupts, self._bar = interrupts, bar
        self._course, self._save, self._save_seconds = course, save, save_seconds
        self._saved_at = time.monotonic()

    def on_step_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        # Saving here, not at a step's end, takes in that step's evaluation.
        is_interrupted = self._interrupts.is_waiting
        if state.global_step and (is_interrupted or time.monotonic() - self._saved_at >= self._save_seconds):
            self._save()
            self._saved_at = time.monotonic()
        if is_interrupted:
            self._interrupts.deliver()
        # Dropout and the regions' order depend on the step alone, so no random state needs saving.
        step = self._course.steps_done + state.global_step
        torch.manual_seed(int(np.random.SeedSequence([self._course.seed, step]).generate_state(1)[0]))

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        course = self._course
        step, every = course.steps_done + state.global_step, course.recipe.epochs_between_evaluations
        is_due = course.epochs_after(step) // every > course.epochs_after(step - 1) // every
        control.should_evaluate = is_due or step == course.steps
        self._bar.update()
