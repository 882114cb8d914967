"""Eight processes in one new home load every evaluate module at once, and four then merge 101 pairs.

They are forked once the libraries are imported, which would otherwise take most of the time.
"""

import json
import multiprocessing.connection
import sys
from pathlib import Path

import evaluate
import torch.distributed
from torch.utils.data import DistributedSampler

from radscore.adapters.loading import metrics_folder
from support.metrics import MODULES, TEST_OPTIONS, load, sample_pairs

PROCESSES, RANKS, PAIRS = 8, 4, 101


def own_pairs(name, number):
    predictions, references = sample_pairs(name, 2 * PROCESSES)
    return {"predictions": predictions[number::PROCESSES], "references": references[number::PROCESSES]}


def work(number, folder, barrier):
    seen = {"own": {}, "merged": {}}
    for name in MODULES:
        metric = evaluate.load(str(metrics_folder() / name), **TEST_OPTIONS.get(name, {}))
        metric.add_batch(**own_pairs(name, number))
        barrier.wait(300)  # all now hold pairs, which evaluate's own modules would keep in one file
        seen["own"][name] = metric.compute()
    if number < RANKS:
        torch.distributed.init_process_group(
            "gloo", (folder / "group").as_uri(), rank=number, world_size=RANKS
        )
        indices = list(DistributedSampler(range(PAIRS), RANKS, number))
        for name in MODULES:
            predictions, references = ([side[i] for i in indices] for side in sample_pairs(name, PAIRS))
            metric = load(name, num_process=RANKS, process_id=number)
            seen["merged"][name] = metric.compute(
                predictions=predictions, references=references, indices=indices
            )
    (folder / f"{number}.json").write_text(json.dumps(seen))


def main(folder):
    context = multiprocessing.get_context("fork")
    barrier = context.Barrier(PROCESSES)
    processes = [
        context.Process(target=work, args=(n, folder, barrier), daemon=True) for n in range(PROCESSES)
    ]
    for process in processes:
        process.start()
    running = {process.sentinel: process for process in processes}
    while running:
        for ended in map(running.pop, multiprocessing.connection.wait(running)):
            ended.join()
            if ended.exitcode:
                sys.exit(f"{ended.name} failed.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
