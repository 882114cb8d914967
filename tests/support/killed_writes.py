"""Kills a job at one write after another, and prints what the next processes find and make of the remains.

Usage: killed_writes.py JOB STRIDE, in the folder to work in, with HF_HOME=home. Forks keep it quick.
"""

import hashlib
import itertools
import json
import os
import shutil
import signal
import sys
from pathlib import Path

from huggingface_hub import constants, hf_hub_download  # noqa: F401

from radscore.inference import digests
from radscore.offline.download import download
from radscore.offline.export import export
from radscore.offline.needs import Survey
from radscore.offline.verify import installed
from radscore.pipeline.plan import make_plan

PLAN = make_plan("CheXbert,F1-RadGraph")
HOME = Path("home").absolute()
JOBS = {
    "first use": lambda: [Survey().needs(scorer) for scorer in PLAN.scorers.values()],
    "download": lambda: download(PLAN, HOME),
    "export": lambda: export(HOME),
}


def die_at(number):
    writes = itertools.count()

    def hook(event, arguments):
        opens = event == "open" and arguments[2] & os.O_CREAT
        changes = opens or event in ("os.rename", "os.remove", "os.symlink")
        path = arguments[1] if event == "os.symlink" else arguments and arguments[0]
        if changes and str(path).startswith(str(HOME)) and next(writes) == number:
            if opens:  # the file is there, and its bytes are not
                os.close(os.open(path, arguments[2]))
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hook)


def is_killed(*steps):
    if not (child := os.fork()):
        for step in steps:
            step()
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return bool(status)


def checkpoints():
    constants.HF_HUB_CACHE, constants.HF_ASSETS_CACHE = str(HOME / "hub"), str(HOME / "assets")
    return [str(each) for scorer in PLAN.scorers.values() for each in installed(scorer).checkpoints.values()]


def files():
    patterns = ("hub/*/snapshots/*/*", "assets/radscore/unpacked/*/**/*.*", "radscore/*/[!.]*")
    found = sorted(file for pattern in patterns for file in HOME.glob(pattern))
    return [[str(file), hashlib.sha256(file.read_bytes()).hexdigest()] for file in found]


def show(what, find):
    is_killed(lambda: print(json.dumps([what, find()]), flush=True))


def main(name, stride):
    digests.NOTED_FROM_BYTES = 50_000
    if name != "first use":
        constants.HF_HUB_CACHE, constants.HF_ASSETS_CACHE = "user/hub", "user/assets"
    for number in itertools.count(0, stride):
        shutil.rmtree(HOME, ignore_errors=True)
        killed = is_killed(lambda number=number: die_at(number), JOBS[name])
        show("usable", checkpoints)
        is_killed(JOBS[name])
        show("finished", lambda: [checkpoints(), files()])
        if not killed:
            return


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
