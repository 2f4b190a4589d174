import hashlib
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from json import dumps
from threading import Thread

import huggingface_hub
import pytest
from huggingface_hub import constants

from relis_gym.meaning import encoders, model_files


class Hub(ThreadingHTTPServer):
    """Offers the models in `folder`, or answers everything with `status`, as a proxy may too."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.folder = folder
        self.status = None
        self.asked = []
        self.agents = set()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        hub.asked.append(self.path)
        hub.agents.add(self.headers["User-Agent"])
        if hub.status:
            return self.answer(hub.status)
        if self.path.startswith("/api/models/"):
            name = self.path.removeprefix("/api/models/").partition("/revision/")[0]
            model = hub.folder / name
            files = [{"rfilename": f.relative_to(model).as_posix()} for f in model.rglob("*.*")]
            return self.answer(
                200 if files else 404, dumps({"id": name, "siblings": files}).encode()
            )
        file = hub.folder / self.path[1:].replace("/resolve/main", "")
        return self.answer(200, file.read_bytes()) if file.is_file() else self.answer(404)

    do_HEAD = do_CONNECT = do_GET

    def answer(self, status, body=b""):
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", "a" * 40)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A machine with no model on it, and a hub of our own."""
    with Hub(tmp_path / "offered") as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        endpoint = f"http://{server.address}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, endpoint)
        monkeypatch.setattr(constants, "ENDPOINT", endpoint)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(model_files, "_out_of_reach", {})
        monkeypatch.setattr(encoders, "_loaded", {})
        monkeypatch.setenv("RELIS_MODELS", str(tmp_path / "models"))
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        huggingface_hub.close_session()  # a session keeps the proxies that it began with
        yield server
        huggingface_hub.close_session()
        server.shutdown()
