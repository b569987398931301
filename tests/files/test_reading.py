import io
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps, PngImagePlugin

from nstjax import InputError
from nstjax.files import color
from nstjax.files.reading import load_picture
from tests.support import SHARED, picture, save_picture

FORMATS = SHARED / "data" / "formats"
SAMPLES = sorted(p for p in FORMATS.glob("*/*") if p.suffix != ".txt") or [FORMATS]
# Pillow's own conversion shows these wrongly; each has a test of its own below.
BEYOND_PILLOW = ("cosmos_10bit_p3_pq.avif", "rgb16_linear_rec2020.png", "tbbn0g04.png")


def loaded(source):
    return load_picture(source).canvas().pixels


def as_pillow_shows(path):
    image = ImageOps.exif_transpose(Image.open(path))
    if image.mode.startswith("I;16"):
        image = Image.fromarray(np.uint8(np.asarray(image) / 257 + 0.5))
    profile, image = image.info.get("icc_profile"), image.convert("RGBA")
    if profile:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        image = ImageCms.profileToProfile(image, source, ImageCms.createProfile("sRGB"))
    return np.asarray(image) / 255


@pytest.mark.shared
@pytest.mark.parametrize("path", [p for p in SAMPLES if p.name not in BEYOND_PILLOW], ids=str)
def test_sample_files_load_as_a_viewer_shows_them(path):
    rgb, alpha = load_picture(path).canvas()
    expected = as_pillow_shows(path)
    assert np.abs((1 if alpha is None else alpha) - expected[..., 3]).max() < 0.005
    assert np.abs((rgb - expected[..., :3]) * expected[..., 3:]).max() < 0.02


@pytest.mark.shared
def test_a_colour_key_in_a_4_bit_png_is_transparent():
    alpha = loaded(FORMATS / "pngsuite/tbbn0g04.png")[..., 3]
    assert (alpha[0, 0], alpha[16, 16]) == (0, 1)


@pytest.mark.shared
def test_linear_rec2020_is_converted_at_full_depth():
    path = FORMATS / "16bit/rgb16_linear_rec2020.png"
    # The matrix of ITU-R BT.2407.
    to_709 = [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
    light = imagecodecs.png_decode(path.read_bytes()) / 65535 @ np.transpose(to_709)
    assert np.abs(loaded(path) - (1.055 * light ** (1 / 2.4) - 0.055)).max() < 0.005


@pytest.mark.shared
def test_hdr_is_tone_mapped_not_shown_as_a_grey_veil():
    path = FORMATS / "avif/cosmos_10bit_p3_pq.avif"
    assert loaded(path).std() > 1.3 * (np.asarray(Image.open(path)) / 255).std()


@pytest.mark.parametrize(("transfer", "signal"), [(16, 0.38), (18, 0.38)])
def test_hdr_grey_card_lands_on_mid_grey(transfer, signal):
    # ITU-R BT.2408 puts an 18% card at 38% in both PQ and HLG: 26 of white's 203 cd/m2.
    grey = color.from_code_points(np.full((1, 1, 3), signal, np.float32), 9, transfer)
    assert grey == pytest.approx(1.055 * (26 / 203) ** (1 / 2.4) - 0.055, abs=0.01)


def test_png_code_points_are_honoured(tmp_path):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"cICP", bytes([1, 8, 0, 1]))
    Image.new("RGB", (2, 2), (55, 55, 55)).save(tmp_path / "linear.png", pnginfo=chunks)
    assert loaded(tmp_path / "linear.png") == pytest.approx(128 / 255, abs=0.003)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".jpg", ".webp", ".avif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied_once(tmp_path, suffix, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = save_picture(tmp_path / f"turned{suffix}", exif=exif)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(path))) / 255
    assert expected.shape[:2] == ((56, 48) if orientation > 4 else (48, 56))
    assert np.abs(loaded(path) - expected).max() < 1e-6
    assert np.abs(loaded(Image.open(path)) - expected).max() < 1e-6


@pytest.mark.parametrize("encode", [imagecodecs.png_encode, imagecodecs.tiff_encode])
def test_16_bit_colour_keeps_its_low_byte(tmp_path, encode):
    samples = np.random.default_rng(0).integers(0, 65536, (9, 7, 3), np.uint16)
    (tmp_path / "deep").write_bytes(encode(samples))
    assert np.abs(loaded(tmp_path / "deep") - samples / 65535).max() < 1e-6


def test_a_damaged_profile_only_warns(tmp_path):
    path = save_picture(tmp_path / "odd.png", icc_profile=b"not a profile" * 20)
    with pytest.warns(UserWarning, match="odd.png: unusable colour profile"):
        assert np.array_equal(load_picture(path).pixels, picture(0))


@pytest.mark.parametrize("size", [(48, 56), (13, 20), (90, 99)])
def test_hidden_colours_have_no_effect(size):
    alpha = np.uint8(picture(2)[..., :1] > picture(2)[..., 0].mean()) * 255
    one, other = (np.dstack([np.where(alpha, picture(0), picture(s)), alpha]) for s in (3, 4))
    assert np.array_equal(*(load_picture(p).canvas(size).pixels for p in (one, other)))


def test_downscaling_is_antialiased():
    stripes = np.tile(np.uint8([0, 255]), (90, 45))
    assert np.abs(load_picture(stripes).canvas((10, 10)).rgb - 0.5).max() < 0.03


def test_every_kind_of_source_gives_the_same(tmp_path):
    pixels = picture(0)
    misnamed = save_picture(tmp_path / "é x.jpg", format="PNG")
    for source in (misnamed, str(misnamed), Image.fromarray(pixels), pixels, pixels / 255):
        assert np.abs(loaded(source) - pixels / 255).max() < 1e-6


@pytest.mark.parametrize(
    "array",
    [
        np.zeros((3, 20, 20)),
        np.full((8, 8, 3), 200.0),
        np.full((8, 8, 3), -1.0),
        np.full((8, 8, 3), np.nan),
        np.zeros((8, 8, 3), int),
        np.zeros((0, 8, 3)),
        None,
    ],
)
def test_ambiguous_arrays_are_refused(array):
    with pytest.raises(InputError, match=r"^content: "):
        load_picture(array, "content")


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".webp", ".avif", ".heic", ".tif", ".gif"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.6])
def test_files_cut_short_are_refused_by_name(tmp_path, suffix, kept):
    path = save_picture(tmp_path / f"cut{suffix}")
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(InputError, match=f"cut{suffix}: "):
        load_picture(path)


def test_an_absurd_size_is_refused_before_decoding(tmp_path):
    data = bytearray(save_picture(tmp_path / "huge.png").read_bytes())
    data[16:24] = struct.pack(">II", 90_000, 90_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "huge.png").write_bytes(data)
    with pytest.raises(InputError, match=r"huge\.png: more than 178,956,970 pixels"):
        load_picture(tmp_path / "huge.png")


def test_postscript_is_never_run(tmp_path):
    with pytest.raises(InputError, match="not a picture"):
        load_picture(save_picture(tmp_path / "program.jpg", format="EPS"))
