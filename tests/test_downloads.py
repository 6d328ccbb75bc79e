import bz2
import hashlib
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from support import Study

from facestress.errors import UserError
from facestress.ingest import builtin
from facestress.storage.downloads import Download

CONTENT = bytes(range(256)) * 100
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("FACESTRESS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("FACESTRESS_MODELS", str(tmp_path))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    files = {
        "/plain": CONTENT,
        "/packed.bz2": bz2.compress(CONTENT),
        "/wrong": b"x",
        "/cut": CONTENT,
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content = files.pop(self.path, None)  # so a second download would fail
            self.send_response(404 if content is None else 200)
            self.send_header("Content-Length", str(len(content or b"")))
            self.end_headers()
            self.wfile.write((content or b"")[: 999 if self.path == "/cut" else None])

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        http.files, http.url = files, f"http://127.0.0.1:{http.server_port}"
        threading.Thread(target=http.serve_forever, args=(0.01,)).start()
        yield http
        http.shutdown()


def cached(tmp_path):
    return [p.name for p in (tmp_path / "cache" / "downloads").iterdir() if p.suffix != ".lock"]


@pytest.mark.parametrize("path", ["/plain", "/packed.bz2"])
def test_a_file_is_downloaded_once(server, path):
    download = Download("w.dat", server.url + path, CHECKSUM, "CC0")
    assert download.fetch().read_bytes() == download.fetch().read_bytes() == CONTENT


@pytest.mark.parametrize("path", ["/wrong", "/cut", "/absent"])
def test_a_failed_download_leaves_nothing_and_says_what_to_put_where(server, tmp_path, path):
    with pytest.raises(UserError, match=f"Get it from {server.url}{path}, and save it as .*w.dat"):
        Download("w.dat", server.url + path, CHECKSUM, "CC0").fetch()
    assert cached(tmp_path) == []


def test_runs_that_start_together_download_once_and_clear_a_killed_ones_part(server, tmp_path):
    leftover = tmp_path / "cache" / "downloads" / ".w.dat.unfinished" / "packed"
    leftover.parent.mkdir(parents=True)
    leftover.write_bytes(CONTENT[:999])
    with ThreadPoolExecutor(4) as pool:
        paths = pool.map(
            Download.fetch, [Download("w.dat", server.url + "/plain", CHECKSUM, "")] * 4
        )
    assert {path.read_bytes() for path in paths} == {CONTENT}
    assert cached(tmp_path) == ["w.dat"]


def test_the_models_folder_is_used_after_the_same_check(server, tmp_path):
    download = Download("w.dat", server.url + "/absent", CHECKSUM, "CC0")
    (tmp_path / "w.dat").write_bytes(CONTENT)
    assert download.fetch() == tmp_path / "w.dat"
    (tmp_path / "w.dat").write_bytes(CONTENT[::-1])
    with pytest.raises(UserError, match="is not the published file"):
        download.fetch()


def test_a_hub_file_is_named_by_an_address_that_a_browser_opens(server, tmp_path):
    (tmp_path / "w.dat").write_bytes(b"x")
    with pytest.raises(UserError, match=r"https://huggingface.co/a/b/resolve/main/c/d.onnx,"):
        Download("w.dat", "hub:a/b/c/d.onnx", CHECKSUM, "CC0").fetch()


def test_a_built_in_data_set_is_downloaded_and_read(server, shared, tmp_path, monkeypatch):
    server.files["/o"] = content = (shared / "olivettifaces.mat").read_bytes()
    local = Download(
        "olivettifaces.mat", server.url + "/o", hashlib.sha256(content).hexdigest(), ""
    )
    monkeypatch.setitem(builtin.DOWNLOADS, "olivetti", local)
    study = Study(
        tmp_path / "s", {"datasets": {"o": {"source": "olivetti"}}, "algorithms": ["pca"]}
    )
    (row,) = study.compute()["results"]
    assert (row["people"], row["probes"]) == (40, 280)
    assert row["accuracy"] > 0.7


@pytest.mark.parametrize("first", ["/absent", "/wrong"])
def test_the_fallback_is_tried_second(server, tmp_path, first):
    download = Download("w.dat", server.url + first, CHECKSUM, "", fallback=server.url + "/plain")
    assert download.fetch().read_bytes() == CONTENT
    assert cached(tmp_path) == ["w.dat"]
