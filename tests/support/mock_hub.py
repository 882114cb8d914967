"""A Hugging Face Hub on loopback that serves given files at revision main."""

import hashlib
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT = "c" * 40
_LARGE = (".safetensors", ".bin", ".pth", ".gz")


class QuietHandler(BaseHTTPRequestHandler):
    def answer(self, status, length=0, headers=()):
        self.send_response(status)
        for name, value in {"Content-Length": length, **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(handler):
    """Yields the server's URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def mock_hub(repositories, *, missing_status=404, moved=(), gated=(), mirror=False, sending=None):
    """`repositories` maps names such as "spaces/org/name" to folders. Yields a URL and the requests.

    `moved` maps old names to new ones, and `gated` maps names to tokens. A `mirror` gives no error codes.
    `sending(filename, content)` yields what is really sent of a file, after truthful headers.
    """
    requests = []

    class Handler(QuietHandler):
        def do_HEAD(self):
            requests.append((self.command, self.path))
            repository, _, rest = self.path.lstrip("/").partition("/resolve/")
            revision, _, name = rest.partition("/")
            if repository in moved:
                self.answer(307, headers={"Location": f"/{moved[repository]}/resolve/{rest}"})
            elif repository in gated and self.headers["Authorization"] != f"Bearer {gated[repository]}":
                self.refuse(401, "GatedRepo")
            elif repository not in repositories:
                self.refuse(missing_status, "RepoNotFound" if missing_status == 404 else None)
            elif revision not in ("main", COMMIT):
                self.refuse(404, "RevisionNotFound")
            elif not (repositories[repository] / name).is_file():
                self.refuse(404, "EntryNotFound")
            else:
                content = (repositories[repository] / name).read_bytes()
                self.answer(200, len(content), {"ETag": f'"{_etag(name, content)}"', "X-Repo-Commit": COMMIT})
                return sending(name, content) if sending else [content]
            return []

        def do_GET(self):
            for part in self.do_HEAD():
                self.wfile.write(part)

        def refuse(self, status, code):
            headers = {"X-Error-Code": code, "X-Repo-Commit": COMMIT}
            self.answer(status, headers=headers if code and not mirror else {})

    with serving(Handler) as url:
        yield url, requests


def _etag(name, content):
    if name.endswith(_LARGE):
        return hashlib.sha256(content).hexdigest()
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()
