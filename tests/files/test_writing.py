import os

import numpy as np
import pytest
from PIL import Image

from nstjax import InputError
from nstjax.files.reading import load_picture
from nstjax.files.writing import Output
from tests.support import picture

RGBA = np.dstack([picture(0), picture(1)[..., 0]]) / np.float32(255.5)


@pytest.mark.parametrize(
    ("suffix", "depth", "tolerance"),
    [
        (".png", 8, 0.002),
        (".TIF", 8, 0.002),
        (".png", 16, 3e-4),
        (".tiff", 16, 3e-4),
        (".webp", 8, 0.15),
        (".avif", 8, 0.15),
    ],
)
def test_pixels_alpha_profile_and_text_survive(tmp_path, suffix, depth, tolerance):
    path = Output(tmp_path / f"out{suffix}", bit_depth=depth).write(RGBA, '{"a": 1}')
    assert np.abs(load_picture(path).canvas().pixels - RGBA).max() <= tolerance
    with Image.open(path) as image:
        assert image.getexif()[270] == '{"a": 1}'
        assert image.info["icc_profile"][36:40] == b"acsp"
    assert os.listdir(tmp_path) == [path.name]


def test_jpeg_gets_a_white_background(tmp_path):
    with pytest.warns(UserWarning, match="white"):
        path = Output(tmp_path / "out.jpg").write(np.zeros((8, 8, 4), np.float32), "")
    assert np.asarray(Image.open(path)).min() == 255


def test_values_out_of_range_are_clipped(tmp_path):
    path = Output(tmp_path / "out.png").write(np.float32([[[-0.01, 1.01, 0.499]]]), "")
    assert Image.open(path).getpixel((0, 0)) == (0, 255, 127)


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "out.png").write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(InputError, match="No space left"):
        Output(tmp_path / "out.png", overwrite=True).write(RGBA, "")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    output = Output(tmp_path / "out.png")
    output.check()
    output.path.write_text("someone else's")
    with pytest.warns(UserWarning, match="appeared meanwhile"):
        assert output.write(RGBA, "").name == "out-new.png"
    assert output.path.read_text() == "someone else's"


def test_a_size_that_the_format_cannot_hold_is_refused(tmp_path):
    with pytest.raises(InputError, match="16383"):
        Output(tmp_path / "out.webp").check_size((10, 20_000))
