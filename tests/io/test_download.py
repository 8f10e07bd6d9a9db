"""Every request here goes to the test's own server on loopback."""

import hashlib
import io
import socket
import tarfile
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from huggingface_hub import constants, file_download
from huggingface_hub.utils import _http
from PIL import Image

import vgcnkit as vk
from vgcnkit._io import cache, download

REVISION = "a" * 40


def make_archive(suffix, extra_names=()):
    """Return an archive of two classes inside one directory."""
    buffer = io.BytesIO()
    is_zip = suffix == "zip"
    with zipfile.ZipFile(buffer, "w") if is_zip else tarfile.open(fileobj=buffer, mode="w") as archive:
        for level, name in enumerate(["UCF/A/v_A_g01_c01.bmp", "UCF/B/v_B_g01_c01.bmp", *extra_names]):
            Image.new("RGB", (32, 32), (level, 0, 0)).save(image := io.BytesIO(), "BMP")
            if is_zip:
                archive.writestr(name, image.getvalue())
            else:
                member = tarfile.TarInfo(name)
                member.size = image.tell()
                archive.addfile(member, io.BytesIO(image.getvalue()))
    return buffer.getvalue()


class HubHandler(BaseHTTPRequestHandler):
    """Serves `server.body`. `server.failures` lists, for each method, the statuses to return first."""

    def do_GET(self):
        server = self.server
        if "/resolve/" not in self.path:
            return self.send_error(404)
        server.requests.append((self.command, self.path, self.headers.get("Authorization")))
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        if failures := server.failures[self.command]:
            return self.send_error(failures.pop(0))
        self.send_response(206 if start else 200)
        self.send_header("X-Repo-Commit", REVISION)
        self.send_header("ETag", '"etag"')
        self.send_header("Content-Length", str(len(server.body) - start))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(server.body[start : server.disconnect_offset])

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def server(empty_cache, tmp_path, monkeypatch):
    server = HTTPServer(("127.0.0.1", 0), HubHandler)
    server.requests, server.failures, server.disconnect_offset = [], {"HEAD": [], "GET": []}, None

    def publish_archive(body, suffix="zip"):
        server.body = body
        archive = download.Archive(
            "a/b", f"x.{suffix}", REVISION, len(body), hashlib.sha256(body).hexdigest()
        )
        monkeypatch.setitem(download.ARCHIVES, "ucf101", archive)

    def resolve_loopback_only(host, *args, getaddrinfo=socket.getaddrinfo, **kwargs):
        assert (host, args[0]) == server.server_address
        return getaddrinfo(host, *args, **kwargs)

    server.publish_archive = publish_archive
    publish_archive(make_archive("zip"))
    endpoint = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(socket, "getaddrinfo", resolve_loopback_only)
    for name, value in {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1", "HF_TOKEN": "hf_test"}.items():
        monkeypatch.setenv(name, value)
    for name, value in {
        "ENDPOINT": endpoint,
        "HUGGINGFACE_CO_URL_TEMPLATE": endpoint + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(tmp_path / "hub"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_TELEMETRY": True,
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": False,
        "DOWNLOAD_CHUNK_SIZE": 1000,
    }.items():
        monkeypatch.setattr(constants, name, value)
    for module in (file_download, _http, download):
        monkeypatch.setattr(module, "time", SimpleNamespace(**vars(module.time) | {"sleep": lambda _: None}))
    _http.close_session()  # a client created earlier has the earlier proxy settings
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    _http.close_session()
    server.shutdown()
    server.server_close()


def list_downloads(server):
    return [(path, token) for method, path, token in server.requests if method == "GET"]


@pytest.mark.parametrize("suffix", ["zip", "tar.gz"])
def test_pinned_archive_is_downloaded_once_with_the_token(server, capsys, empty_cache, suffix):
    server.publish_archive(make_archive(suffix), suffix)
    clips = vk.load_dataset("ucf101")
    assert f"x.{suffix} ({len(server.body) / 1000:.3g}kB)" in capsys.readouterr().out
    assert (clips.label.tolist(), clips.attrs["dataset"]) == (["A", "B"], "ucf101")
    assert vk.load_dataset("ucf101").equals(clips)
    assert list_downloads(server) == [(f"/datasets/a/b/resolve/{REVISION}/x.{suffix}", "Bearer hf_test")]
    assert not list(empty_cache.rglob(f"x.{suffix}"))


@pytest.mark.parametrize("method", ["HEAD", "GET"])
def test_server_errors_are_retried(server, method):
    server.failures[method] = [503, 503]
    assert len(vk.load_dataset("ucf101")) == 2


@pytest.mark.parametrize("method", ["HEAD", "GET"])
@pytest.mark.parametrize(
    ("status", "message"), [(401, "401, unauthorized"), (404, "404, not found"), (503, "503")]
)
def test_http_errors_are_named(server, method, status, message):
    server.failures[method] = [status] * 100
    with pytest.raises(vk.KitError, match=f"^Cannot download x.zip .*HTTP {message}"):
        vk.load_dataset("ucf101")


def test_interrupted_transfer_is_a_connection_error_and_the_next_run_succeeds(server):
    server.disconnect_offset = 3000
    with pytest.raises(vk.KitError, match="check the connection"):
        vk.load_dataset("ucf101")
    server.disconnect_offset = None
    assert len(vk.load_dataset("ucf101")) == 2


def test_corrupt_archive_is_deleted_and_the_next_run_succeeds(server):
    intact, server.body = server.body, server.body[:-1] + b"!"
    with pytest.raises(vk.KitError, match="wrong SHA-256"):
        vk.load_dataset("ucf101")
    server.body = intact
    assert len(vk.load_dataset("ucf101")) == 2


def test_tar_member_outside_the_output_directory_is_rejected(server, tmp_path):
    server.publish_archive(make_archive("tar", ["../../../outside.bmp"]), "tar")
    with pytest.raises(vk.KitError, match="outside the destination"):
        vk.load_dataset("ucf101")
    assert not list(tmp_path.rglob("*.bmp"))


def test_insufficient_disk_space_is_reported_before_any_request(server, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=len(server.body)))
    with pytest.raises(vk.KitError, match="needs twice"):
        vk.load_dataset("ucf101")
    assert server.requests == []


def test_a_very_large_client_timeout_is_capped(server, monkeypatch):
    download.download_dataset("ucf101")  # imports every module, so no import can apply the cap below
    cache.clear_cache()
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 10**12)
    assert len(vk.load_dataset("ucf101")) == 2


def test_concurrent_callers_share_one_download(server):
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(download.download_dataset, ["ucf101"] * 2)
    assert first == second and len(list_downloads(server)) == 1


def test_local_directory_of_the_same_name_is_used(server, tmp_path):
    zipfile.ZipFile(io.BytesIO(server.body)).extractall(tmp_path / "ucf101")
    assert len(vk.load_dataset("ucf101")) == 2 and server.requests == []
