import http.server
import threading

import huggingface_hub.constants as hub_settings
import numpy as np
import pytest
import safetensors.numpy

from nstjax import InputError
from nstjax.files import hub

FEATURES = {"features.0.weight": np.arange(12, dtype=np.float32).reshape(3, 4)}
FILE = safetensors.numpy.save({**FEATURES, "head.weight": np.ones(200_000, np.float32)})
WANTED = hub.HubTensors("maker/model", "0" * 40, "features.", hub.checksum(FEATURES))


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        start, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        status, body = self.server.answer(start, last + 1)
        self.server.sent += len(body)
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.sent, server.answer = 0, lambda start, stop: (206, FILE[start:stop])
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(hub_settings, "ENDPOINT", address)
        monkeypatch.setattr(hub_settings, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(hub_settings, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(hub_settings, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
        monkeypatch.setattr(hub_settings, "HF_HUB_OFFLINE", False)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_only_the_wanted_part_is_downloaded_and_only_once(server, monkeypatch):
    np.testing.assert_equal(hub.fetch(WANTED, ""), FEATURES)
    assert 0 < server.sent < len(FILE) / 4
    monkeypatch.setattr(hub_settings, "HF_HUB_OFFLINE", True)
    np.testing.assert_equal(hub.fetch(WANTED, ""), FEATURES)


def test_a_damaged_cache_is_replaced(server, tmp_path):
    hub.fetch(WANTED, "")
    (cached,) = tmp_path.rglob("*.safetensors")
    cached.write_bytes(cached.read_bytes()[:-1] + b"\1")
    np.testing.assert_equal(hub.fetch(WANTED, ""), FEATURES)


def test_offline_and_uncached_is_an_error_with_advice(server, monkeypatch):
    monkeypatch.setattr(hub_settings, "HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match=r"maker/model is not cached.*offline.*Use a file"):
        hub.fetch(WANTED, "Use a file")
    assert server.sent == 0


@pytest.mark.parametrize(
    "answer",
    [
        lambda start, stop: (403, b""),
        lambda start, stop: (200, b"<html>Please log in</html>"),
        lambda start, stop: (206, FILE[start : stop - (start > 0)]),
        lambda start, stop: (206, bytes(stop - start) if start > 8 else FILE[start:stop]),
    ],
    ids=["refused", "web page", "cut short", "other weights"],
)
def test_a_bad_download_is_an_error_and_is_not_cached(server, tmp_path, answer):
    server.answer = answer
    with pytest.raises(InputError, match="could not be downloaded"):
        hub.fetch(WANTED, "")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
