"""From a Hub on loopback to a moved, read-only folder on a machine with no sockets."""

import json
import os
import shutil
import site
import socket
import subprocess
import sys
import venv
from pathlib import Path

import pytest

import radscore
from radscore.scorers.registry import SCORERS
from standins.encoders import BERT
from standins.hub import SCORERS_REPO
from support import metrics
from support.mock_hub import mock_hub

ROOT = Path(__file__).parents[2]
TOKEN = "hf_" + "madeup" * 6
PROMPT = f"GREEN.prompt={metrics.TEST_OPTIONS['green']['prompt']}"
# Root ignores file modes, so writes under HF_HOME are refused here as a read-only disk would refuse them.
GUARD = """
import errno, os, sys
home, connections = os.environ["HF_HOME"], []

def guard(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        connections.append(event)
        raise OSError(errno.ENETUNREACH, "No network")
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR | os.O_CREAT)
    changes = writes or event in ("os.mkdir", "os.rename", "os.remove")
    if changes and str(arguments[0]).startswith(home):
        raise OSError(errno.EROFS, "Read-only file system", str(arguments[0]))

sys.addaudithook(guard)
"""


def python(arguments, cwd, *, executable=sys.executable, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment |= {"HF_UPDATE_DOWNLOAD_COUNTS": "0", "HF_HUB_DISABLE_TELEMETRY": "1"}
    environment |= {name: str(value) for name, value in variables.items()}
    return subprocess.run([executable, *arguments], env=environment, cwd=cwd, capture_output=True, text=True)


def download(flags, url, folder, **variables):
    arguments = ["-m", "radscore", "download", "out", *flags]
    return python(arguments, folder, HF_ENDPOINT=url, HF_HOME=folder / "user", **variables)


def listing(folder):
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def repositories(standins):
    found = {}
    for snapshot in standins.cache.glob("*/snapshots/*"):
        kind, *name = snapshot.parents[1].name.split("--")
        found["/".join([kind, *name] if kind == "datasets" else name)] = snapshot
    return found


@pytest.fixture(scope="module")
def carried(repositories, tmp_path_factory):
    """Downloaded for every scorer, zipped, and unpacked elsewhere. Nothing else of the download is kept."""
    folder = tmp_path_factory.mktemp("online")
    (folder / "user").mkdir()
    (folder / "user/token").write_text(TOKEN)
    with mock_hub(repositories) as (url, _):
        done = download(
            ["--scorers", ",".join(metrics.WITH_TEXT_REFERENCES), "--option", PROMPT], url, folder
        )
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[-1] == f"export HF_HOME={folder}/out"
    assert not (folder / "user/hub").exists()
    assert not any(path.is_symlink() for path in (folder / "out").rglob("*"))
    home = tmp_path_factory.mktemp("cluster") / "moved weights"
    shutil.unpack_archive(shutil.make_archive(folder / "zipped", "zip", folder / "out"), home)
    shutil.rmtree(folder)
    for path in [*home.rglob("*"), home]:
        path.chmod(0o555 if path.is_dir() else 0o444)
    yield home
    for path in [home, *home.rglob("*")]:
        path.chmod(0o755)


def test_the_folder_holds_no_token_and_nothing_that_a_fat_drive_refuses(carried):
    paths = list(carried.rglob("*"))
    assert not any(TOKEN.encode() in path.read_bytes() for path in paths if path.is_file())
    assert not any(set(path.name) & set('"*:<>?\\|') or path.name.endswith(".") for path in paths)
    assert len({str(path).casefold() for path in paths}) == len(paths)
    assert {path.name for path in carried.iterdir()} == {"hub", "assets"}
    assert not list(carried.glob("hub/*/blobs"))


def test_every_metric_scores_from_it_with_no_socket_and_no_write(carried, tmp_path):
    jobs = {
        name: [metrics.TEST_OPTIONS.get(name, {}), *metrics.sample_pairs(name, 3)] for name in metrics.MODULES
    }
    code = f"""{GUARD}
import json, radscore, tempfile
scores = {{
    name: radscore.load(name, **options).compute(predictions=predictions, references=references)
    for name, (options, predictions, references) in {jobs!r}.items()
}}
unpacked_again = [name for name in os.listdir(tempfile.gettempdir()) if name.startswith("radscore-")]
print(json.dumps([scores, connections, unpacked_again]))"""
    before = listing(carried)
    done = python(["-c", code], tmp_path, HF_HOME=carried, TMPDIR=tmp_path, HF_ENDPOINT="http://127.0.0.1:9")
    assert done.returncode == 0, done.stderr
    scores, connections, unpacked_again = json.loads(done.stdout)
    assert (connections, unpacked_again, listing(carried)) == ([], [], before)
    for name, (_, predictions, references) in jobs.items():
        expected = metrics.load(name).compute(predictions=predictions, references=references)
        assert scores[name] == pytest.approx(expected, abs=1e-6, nan_ok=True), name


def test_verify_finds_it_whole_and_its_stand_ins_wrong(carried, tmp_path):
    code = f"""{GUARD}
from radscore.cli import main
try:
    main(["verify", "--scorers", "default,CXRFEScore,CT-CE", "--json"])
finally:
    print(connections, file=sys.stderr)"""
    done = python(["-c", code], tmp_path, HF_HOME=carried, HF_ENDPOINT="http://127.0.0.1:9")
    assert (done.returncode, done.stderr) == (1, "[]\n")
    assert {name: each["status"] for name, each in json.loads(done.stdout)["scorers"].items()} == {
        "CheXbert": "failed",
        "F1-RadGraph": "failed",
        "BLEU": "no weights",
        "ROUGE": "no weights",
        "CXRFEScore": "failed",
        "CT-CE": "not checked",
    }


def test_a_second_run_fetches_only_what_was_refused(repositories, tmp_path):
    with mock_hub({BERT: repositories[BERT]}, missing_status=403) as (url, _):
        first = download([], url, tmp_path)
    assert first.returncode == 1 and "Traceback" not in first.stderr
    for file in ("chexbert.pth", "radgraph.tar.gz"):
        assert f"Cannot get {file} from {SCORERS_REPO} (the Hub answered 403" in first.stderr
    with mock_hub(repositories) as (url, requests):
        assert download([], url, tmp_path).returncode == 0
        assert requests and not [path for _, path in requests if path.startswith(f"/{BERT}/")]
        requests.clear()
        assert (download([], url, tmp_path).returncode, requests) == (0, [])


def test_a_short_name_is_redirected_and_a_gated_file_gets_the_token(repositories, tmp_path):
    moved, flags = {BERT: f"google-bert/{BERT}"}, ["--scorers", "CheXbert"]
    served = {moved[BERT]: repositories[BERT], SCORERS_REPO: repositories[SCORERS_REPO]}
    with mock_hub(served, moved=moved, gated={SCORERS_REPO: TOKEN}) as (url, _):
        refused, allowed = download(flags, url, tmp_path), download(flags, url, tmp_path, HF_TOKEN=TOKEN)
    assert refused.returncode == 1 and "hf auth login" in refused.stderr and BERT not in refused.stderr
    assert allowed.returncode == 0, allowed.stderr
    assert TOKEN not in allowed.stdout + allowed.stderr


def test_a_hub_that_never_answers_is_asked_once_for_each_need(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        done = download(["--scorers", "CheXbert"], url, tmp_path, HF_HUB_ETAG_TIMEOUT=1)
        server.setblocking(False)
        for _ in range(2):
            server.accept()[0].close()
        with pytest.raises(BlockingIOError):
            server.accept()
    assert done.returncode == 1
    assert done.stderr.count("timed out") == 2


def copied_install(folder):
    """An environment with the package in site-packages, laid out as a wheel leaves it."""
    venv.create(folder / "env")
    (packages,) = folder.glob("env/lib/*/site-packages")
    shutil.copytree(ROOT / "shared/radscore", packages / "radscore")
    shutil.copytree(ROOT / "metrics", packages / "radscore/metrics")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    return folder / "env/bin/python", packages / "radscore/__init__.py"


@pytest.mark.parametrize("how", ["this install, python -c", "a regular install, a script"])
def test_exported_scripts_load_by_their_hub_names_and_hide_no_package(how, carried, tmp_path):
    this = how.startswith("this")
    executable, package = (sys.executable, radscore.__file__) if this else copied_install(tmp_path)
    work = tmp_path / "work"
    exported = python(["-m", "radscore", "export", work], tmp_path, executable=executable)
    assert exported.returncode == 0, exported.stderr
    predictions, references = metrics.sample_pairs("chexbert_f1", 3)
    code = f"""{GUARD}
import evaluate, json, radscore
modules = {{name: evaluate.load("radscore/" + name) for name in {list(SCORERS)}}}
scores = modules["chexbert_f1"].compute(predictions={predictions}, references={references})
print(json.dumps([radscore.__file__, [module.name for module in modules.values()], scores, connections]))"""
    (work / "job.py").write_text(code)
    done = python(
        ["-c", code] if this else ["job.py"],
        work,
        executable=executable,
        HF_HOME=carried,
        HF_MODULES_CACHE=tmp_path / "modules",
        HF_ENDPOINT="http://127.0.0.1:9",
    )
    assert done.returncode == 0, done.stderr
    imported, names, scores, connections = json.loads(done.stdout)
    assert (imported, names, connections) == (str(package), list(SCORERS), [])
    expected = metrics.load("chexbert_f1").compute(predictions=predictions, references=references)
    assert scores == pytest.approx(expected)
    again = python(["-m", "radscore", "export", "."], work, executable=executable)
    assert again.returncode == 0, again.stderr
