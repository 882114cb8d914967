"""A Hugging Face Hub on loopback that takes new Spaces, and serves their files."""

import base64
import json
from contextlib import contextmanager

from support.mock_hub import COMMIT, QuietHandler, serving

TOKEN = "hf_made_up"


@contextmanager
def publishing_hub(folder):
    """Commits land in folder/NAMESPACE/NAME. Yields a URL and the paths that were posted to."""
    posts = []

    class Handler(QuietHandler):
        def do_POST(self):
            posts.append(self.path)
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if self.path == "/api/validate-yaml":
                self.reply(200, {})
            elif self.headers["Authorization"] != f"Bearer {TOKEN}":
                self.reply(401, {"error": "Invalid credentials"})
            elif self.path == "/api/repos/create":
                self.create(json.loads(body))
            elif self.path.endswith("/preupload/main"):
                modes = {"uploadMode": "regular", "shouldIgnore": False}
                self.reply(200, {"files": [{"path": f["path"], **modes} for f in json.loads(body)["files"]]})
            elif self.path.endswith("/commit/main"):
                self.commit("/".join(self.path.split("/")[3:5]), map(json.loads, body.splitlines()))
            else:
                self.reply(404, {})

        def create(self, settings):
            assert (settings["type"], settings["sdk"], settings["visibility"]) == (
                "space",
                "gradio",
                "public",
            )
            space = f"{settings['organization']}/{settings['name']}"
            exists = (folder / space).exists()
            (folder / space).mkdir(parents=True, exist_ok=True)
            self.reply(409 if exists else 200, {"url": f"{url}/spaces/{space}"})

        def commit(self, space, lines):
            for file in (line["value"] for line in lines if line["key"] == "file"):
                (folder / space / file["path"]).parent.mkdir(parents=True, exist_ok=True)
                (folder / space / file["path"]).write_bytes(base64.b64decode(file["content"]))
            self.reply(200, {"commitUrl": f"{url}/spaces/{space}/commit/{COMMIT}", "commitOid": COMMIT})

        def do_GET(self):
            path = (
                self.path.removeprefix("/spaces/").replace("/resolve/main/", "/").replace("/blob/main/", "/")
            )
            file = folder / path.lstrip("/")
            self.reply(*((200, file.read_bytes()) if file.is_file() else (404, {})))

        def reply(self, status, content):
            content = content if isinstance(content, bytes) else json.dumps(content).encode()
            self.answer(status, len(content))
            self.wfile.write(content)

    with serving(Handler) as url:
        yield url, posts
