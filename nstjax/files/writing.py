"""Checks where a result will go, and writes it with an sRGB tag and its recipe."""

import dataclasses
import io
import tempfile
import warnings
import zlib
from collections.abc import Container
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, PngImagePlugin

from nstjax.errors import InputError
from nstjax.files.atomic import write_atomically
from nstjax.files.color import SRGB_PROFILE
from nstjax.picture import bands

_JPEG = {"format": "JPEG", "quality": 95, "subsampling": 0}
_TIFF = {"format": "TIFF", "compression": "tiff_adobe_deflate"}
_SETTINGS: dict[str, dict[str, Any]] = {
    ".png": {"format": "PNG"},
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".webp": {"format": "WEBP", "quality": 95},
    ".avif": {"format": "AVIF", "quality": 90, "subsampling": "4:4:4"},
    ".tif": _TIFF,
    ".tiff": _TIFF,
}
_DEEP_SUFFIXES = (".png", ".tif", ".tiff")
_LONGEST_SIDE = {"JPEG": 65_500, "WEBP": 16_383, "AVIF": 32_768}
_PNG_HEADER_BYTES = 33


FileId = tuple[int, int]


def file_id(path: Path) -> FileId | None:
    """The same for all names and links of one file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def check_free(path: Path, overwrite: bool, inputs: Container[FileId | None] = ()) -> None:
    """Refuse now whatever would fail, or destroy something, after the work is done."""
    try:
        if path.is_dir():
            raise InputError(f"{path}: is a folder")
        if path.exists() and file_id(path) in inputs:
            raise InputError(f"{path}: is also an input; choose another output")
        if path.exists() and not overwrite:
            raise InputError(f"{path}: already exists (--overwrite replaces it)")
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise InputError(f"{path}: cannot write in {path.parent}: {error.strerror}") from error


def made_folder(folder: Path) -> Path:
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot be made a folder: {error.strerror}") from error
    return folder


def free_name(wanted: Path, overwrite: bool) -> Path:
    """Finished work is saved even if another file has taken its name."""
    path = wanted
    while path.exists() and not overwrite:
        path = path.with_stem(f"{path.stem}-new")
    if path != wanted:
        warnings.warn(f"{wanted} appeared meanwhile; saving as {path}", stacklevel=2)
    return path


@dataclasses.dataclass(frozen=True)
class Output:
    path: Path
    overwrite: bool = False
    bit_depth: int = 8

    @property
    def _settings(self) -> dict[str, Any]:
        return _SETTINGS[self.path.suffix.lower()]

    def at_most(self, bit_depth: int) -> "Output":
        """With that depth, if the format has it."""
        deep = self.path.suffix.lower() in _DEEP_SUFFIXES
        return dataclasses.replace(self, bit_depth=bit_depth if deep else 8)

    def check(self, inputs: Container[FileId | None] = ()) -> None:
        self.check_format()
        check_free(self.path, self.overwrite, inputs)

    def check_format(self) -> None:
        path = self.path
        if path.suffix.lower() not in _SETTINGS:
            raise InputError(f"{path}: the output must end in one of {', '.join(_SETTINGS)}")
        if self.bit_depth not in (8, self.at_most(16).bit_depth):
            raise InputError(f"{path}: --bit-depth must be 8, or 16 for PNG and TIFF")

    def check_size(self, size: tuple[int, int]) -> None:
        if max(size) > (limit := _LONGEST_SIDE.get(self._settings["format"], max(size))):
            raise InputError(f"{self.path}: this format holds at most {limit} pixels a side")

    def write(self, pixels: np.ndarray, description: str) -> Path:
        """Save RGB or RGBA floats, with ASCII text as EXIF description. Returns where they went."""
        if pixels.shape[2] == 4 and self._settings["format"] == "JPEG":
            if pixels[..., 3].min() < 0.999:
                warnings.warn(
                    f"{self.path}: no alpha in JPEG; the background is white", stacklevel=2
                )
            pixels = 1 + (pixels[..., :3] - 1) * pixels[..., 3:]
        samples = np.empty(pixels.shape, f"uint{self.bit_depth}")
        for rows in bands(pixels.shape):
            samples[rows] = np.rint(pixels[rows].clip(0, 1) * (2**self.bit_depth - 1))
        data = self._encode(samples, description)
        path = free_name(self.path, self.overwrite)
        write_atomically(path, data)
        return path

    def _encode(self, samples: np.ndarray, description: str) -> bytes:
        exif = Image.Exif()
        exif[ExifTags.Base.ImageDescription] = description
        file = io.BytesIO()
        if self.bit_depth == 8:
            image = Image.fromarray(samples)
            image.save(file, exif=exif, icc_profile=SRGB_PROFILE, **self._settings)
        elif self._settings["format"] == "TIFF":
            tiff = imagecodecs.tiff_encode(
                samples,
                photometric="rgb",
                extrasample="unassalpha" if samples.shape[2] == 4 else None,
                compression="deflate",
                iccprofile=SRGB_PROFILE,
                description=description,
            )
            file.write(tiff)
        else:
            # Pillow cannot write 16-bit colour, and imagecodecs cannot write PNG metadata.
            png = imagecodecs.png_encode(samples)
            file.write(png[:_PNG_HEADER_BYTES])
            PngImagePlugin.putchunk(file, b"iCCP", b"sRGB\0\0", zlib.compress(SRGB_PROFILE))
            PngImagePlugin.putchunk(file, b"eXIf", exif.tobytes().removeprefix(b"Exif\0\0"))
            file.write(png[_PNG_HEADER_BYTES:])
        return file.getvalue()
