import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

CONTENT = b"weights" * 100
# The client waits between retries; the test does not need to.
FETCH_SCRIPT = """
import time; time.sleep = lambda seconds: None
from vgcnkit._io.weights import fetch_model_file
print(fetch_model_file("owner/model", "model.safetensors"))
"""


class HubHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.request_count += 1
        if self.server.failure == "disconnect":
            return
        self.send_response(404 if self.server.failure == "not found" else 200)
        for name, value in {
            "ETag": "a" * 40,
            "X-Repo-Commit": "b" * 40,
            "Content-Length": len(CONTENT),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        if self.server.failure is None:
            self.wfile.write(CONTENT)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), HubHandler) as server:
        server.request_count, server.failure = 0, None
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def fetch_from_hub(hub, home_directory):
    environment = os.environ | {
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "HF_HOME": str(home_directory),
        "HF_HUB_CACHE": str(home_directory / "hub"),
        "HF_HUB_ETAG_TIMEOUT": str(10**12),
        "HF_HUB_OFFLINE": "0",
        "no_proxy": "127.0.0.1",
    }
    return subprocess.run(
        [sys.executable, "-c", FETCH_SCRIPT], capture_output=True, text=True, env=environment
    )


@pytest.mark.parametrize("failure", ["disconnect", "not found", "truncated body"])
def test_a_failed_download_raises_kit_error(hub, tmp_path, failure):
    hub.failure = failure
    assert "KitError: Cannot download the weights" in fetch_from_hub(hub, tmp_path).stderr.splitlines()[-1]
    assert hub.request_count and not list(tmp_path.rglob("model.safetensors"))


def test_a_file_is_requested_only_until_it_is_cached(hub, tmp_path):
    output = fetch_from_hub(hub, tmp_path).stdout
    assert Path(output.strip()).read_bytes() == CONTENT
    hub.request_count = 0
    assert fetch_from_hub(hub, tmp_path).stdout == output and hub.request_count == 0
