"""A command in a process of its own, which meets a fault at a chosen write. Forks keep it quick."""

import ctypes
import itertools
import multiprocessing
import os
import resource
import shlex
import signal
import sys

from click.testing import CliRunner

from radscore.cli import main

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        *(
            "radscore.cli",
            "radscore.march.resident",
            "radscore.inference.chat.dispatch",
            "radscore.march.agents.session",
        ),
        *(
            "transformers.models.llama.modeling_llama",
            "torch._dynamo",
            "click.testing",
            "tqdm",
            "anyio._backends._asyncio",
        ),
    ]
)


def _fill_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))


def _obey_permissions():
    """Root does once it has no capabilities. As another user, it might not find its Python."""
    version_3_for_this_process, none = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    assert os.getuid() or ctypes.CDLL(None).capset(version_3_for_this_process, none) == 0


FAULTS = {
    "kill": _fill_disk,
    "full disk": _fill_disk,
    "read-only": lambda: None,
    "Ctrl-C": lambda: os.kill(os.getpid(), signal.SIGINT),
    "SIGTERM": lambda: os.kill(os.getpid(), signal.SIGTERM),
}


def run_with_fault(line, fault, at_write=0):
    """The exit status and the output, both None after a kill. Writes count from 0."""
    ours, theirs = _FORKS.Pipe()
    process = _FORKS.Process(target=_run, args=(line, fault, at_write, theirs))
    process.start()
    theirs.close()
    try:
        return ours.recv()
    except EOFError:
        process.join()
        assert (fault, process.exitcode) == ("kill", -signal.SIGXFSZ)
        return None, None
    finally:
        process.kill()
        process.join()


def _run(line, fault, at_write, pipe):
    writes = itertools.count()

    def hook(event, arguments):
        opens = event == "open" and arguments[1] is None and str(arguments[0]).endswith(".partial")
        if (opens or event == "sqlite3.connect") and next(writes) == at_write:
            FAULTS[fault]()

    signal.signal(signal.SIGINT, signal.default_int_handler)
    if fault == "kill":
        # The kernel then ends the process in the middle of a write, with no more warning than kill -9 gives.
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if fault == "read-only":
        _obey_permissions()
    sys.addaudithook(hook)
    result = CliRunner().invoke(main, shlex.split(line)[1:], catch_exceptions=False)
    pipe.send((result.exit_code, result.output))
