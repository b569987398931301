"""The one loader: a path, Pillow image or array becomes a `Picture`, as a viewer shows it."""

import contextlib
import dataclasses
import io
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, UnidentifiedImageError

from nstjax.errors import InputError
from nstjax.files import color
from nstjax.picture import Picture, to_float

pillow_heif.register_heif_opener()

# A path, a Pillow image or an array.
Source = Any

# Pillow knows more, but some are programs in disguise: it hands EPS to Ghostscript.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "GIF", "BMP", "PPM", "JPEG2000")
_HEADER_BYTES = 1 << 16
_PNG_DEPTH_OFFSET = 24
_MOST_WORKS = 16


@dataclasses.dataclass(frozen=True)
class Works:
    """One style, shown in several pictures, or only where a mask is white."""

    pictures: tuple[Source, ...]
    mask: Source = None

    @property
    def masks(self) -> tuple[Source, ...]:
        return () if self.mask is None else (self.mask,)


def is_path(source: Source) -> bool:
    return isinstance(source, str | os.PathLike)


def is_folder(source: Source) -> bool:
    return is_path(source) and os.path.isdir(source)


def load_picture(source: Source, role: str = "image", at_least: int | None = None) -> Picture:
    """Animations give their first frame. `role` names a source that has no path in errors.

    A JPEG file decodes faster if it may be reduced, down to a shorter side of `at_least`.
    """
    if is_path(source):
        path = Path(source)
        with open_image(path) as image:
            return from_pillow(_reduced(image, at_least), str(path), path)
    if isinstance(source, Image.Image):
        with _refusing(role):
            return from_pillow(source, role)
    return _from_array(np.asarray(source), role)


def load_style(source: Source, mask: Source = None) -> Picture:
    """What a mask leaves out becomes transparent."""
    style = load_picture(source, "style")
    if style.has_alpha and not style.pixels[..., 3].any():
        raise InputError(f"{style.name}: is wholly transparent, and so has no style")
    if mask is None:
        return style
    selection = load_picture(mask, "style mask")
    alpha = selection.mask(style.size) * (to_float(style.pixels[..., 3]) if style.has_alpha else 1)
    if not alpha.any():
        raise InputError(f"{selection.name}: selects none of {style.name}; white marks what to use")
    return Picture(np.dstack([to_float(style.pixels[..., :3]), alpha]), style.name)


def works_of(source: Source, mask: Source = None, most: int | None = None) -> Works:
    """A folder stands for the pictures in it. Of very many, an even sample is used."""
    if isinstance(source, Works):
        return source
    if not is_folder(source):
        return Works((source,), mask)
    paths = expanded(source)
    if mask is not None:
        raise InputError(f"{source}: is a folder, which --style-masks cannot mask")
    return Works(tuple(even_sample(paths, most or _MOST_WORKS)))


def even_sample(sources: Sequence[Source], most: int) -> list[Source]:
    count = min(len(sources), most)
    return [sources[index * len(sources) // count] for index in range(count)]


def as_list(sources: Source | Sequence[Source] | None) -> list[Source]:
    """Of one source, several or none."""
    if sources is None:
        return []
    # Not `isinstance`: a code is a named tuple.
    return list(sources) if type(sources) in (list, tuple) else [sources]


def expanded(source: Source, nested: bool = False) -> list[Source]:
    """A folder's pictures, or else the source itself."""
    if not is_folder(source):
        return [source]
    if not (paths := pictures_in(Path(source), nested)):
        raise InputError(f"{source}: holds no pictures")
    return list(paths)


def decode_picture(data: bytes, name: str, at_least: int | None = None) -> Picture:
    """The same for the contents of a file."""
    with _refusing(name), Image.open(io.BytesIO(data), formats=_FORMATS) as image:
        return from_pillow(_reduced(image, at_least), name)


@contextlib.contextmanager
def open_image(path: Path) -> Iterator[Image.Image]:
    """Open by content, whatever the name, without decoding. Any failure is an `InputError`."""
    with _refusing(str(path)), Image.open(path, formats=_FORMATS) as image:
        yield image


def pictures_in(folder: Path, nested: bool = False) -> list[Path]:
    """The files of a folder that are named like pictures, without hidden ones."""
    suffixes = {s for s, kind in Image.registered_extensions().items() if kind in _FORMATS}
    found, seen = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        seen.add(os.path.realpath(parent))
        folders[:] = [
            name
            for name in sorted(folders)
            if nested and name[0] != "." and os.path.realpath(f"{parent}/{name}") not in seen
        ]
        found += [Path(parent, name) for name in sorted(names) if name[0] != "."]
    return [path for path in found if path.suffix.lower() in suffixes and path.is_file()]


def _reduced(image: Image.Image, at_least: int | None) -> Image.Image:
    if at_least and image.format in ("JPEG", "MPO"):
        image.draft(None, (at_least, at_least))
    return image


@contextlib.contextmanager
def _refusing(name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="PIL")  # Of large or damaged files.
            yield
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        limit = 2 * (Image.MAX_IMAGE_PIXELS or 0)
        raise InputError(f"{name}: more than {limit:,} pixels (see --max-pixels)") from error
    except UnidentifiedImageError as error:
        raise InputError(f"{name}: not a picture in any of {', '.join(_FORMATS)}") from error
    except Exception as error:  # Each decoder has errors of its own.
        reason = getattr(error, "strerror", None) or f"damaged picture ({str(error).strip()})"
        raise InputError(f"{name}: {reason}") from error


def from_pillow(image: Image.Image, name: str, path: Path | None = None) -> Picture:
    colors, alpha = _decode(image, name, path)
    profile = image.info.get("icc_profile")
    rgb = color.from_profile(colors, profile, name) if profile else None
    if rgb is None:
        rgb = np.asarray(image.convert("RGB")) if image.mode == "CMYK" else _as_rgb(colors)
        rgb = color.from_code_points(rgb, *_code_points(image, path))
    if alpha is not None and rgb.dtype != alpha.dtype:
        alpha = to_float(alpha)
    # Read after decoding: where Pillow turns the pixels itself, it drops the tag.
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    return Picture(_upright(rgb if alpha is None else np.dstack([rgb, alpha]), orientation), name)


def _decode(image: Image.Image, name: str, path: Path | None) -> tuple[np.ndarray, Any]:
    """Grey, RGB or CMYK samples at their own depth, and the alpha plane or None."""
    # Pillow drops the low byte of 16-bit colour, and the colour key of shallow grey PNGs.
    if path and image.format == "PNG":
        data = path.read_bytes()
        if data[_PNG_DEPTH_OFFSET] == 16 or (image.mode == "L" and image.has_transparency_data):
            return _split_alpha(imagecodecs.png_decode(data))
    if path and image.format == "TIFF" and image.mode in ("RGB", "RGBA"):
        tags = image.getexif()
        premultiplied = tags.get(ExifTags.Base.ExtraSamples) in (1, (1,))
        if np.max(tags.get(ExifTags.Base.BitsPerSample, 8)) == 16 and not premultiplied:
            samples = imagecodecs.tiff_decode(path.read_bytes())
            planar = tags.get(ExifTags.Base.PlanarConfiguration) == 2
            samples = np.moveaxis(samples, 0, -1) if planar else samples
            return _split_alpha(samples[..., : len(image.mode)])
    if image.mode.startswith("I") or image.mode == "F":
        samples = np.asarray(image)
        if samples.min() < 0 or not samples.max() <= (1 if image.mode == "F" else 65535):
            raise InputError(f"{name}: its {image.mode}-mode values have no known black and white")
        return _split_alpha(samples if image.mode == "F" else samples.astype(np.uint16))
    if image.mode == "CMYK":
        return np.asarray(image), None
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    return _split_alpha(np.asarray(image.convert(mode + "A" * image.has_transparency_data)))


def _split_alpha(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    samples = np.atleast_3d(samples)
    return (samples, None) if samples.shape[2] % 2 else (samples[..., :-1], samples[..., -1])


def _as_rgb(colors: np.ndarray) -> np.ndarray:
    return np.broadcast_to(colors, (*colors.shape[:2], 3))


def _code_points(image: Image.Image, path: Path | None) -> tuple[int, int]:
    """H.273 primaries and transfer. Pillow reports them for neither AVIF nor PNG."""
    if nclx := image.info.get("nclx_profile"):
        return nclx["color_primaries"], nclx["transfer_characteristics"]
    patterns = {"AVIF": rb"colrnclx\0(.)\0(.)", "PNG": rb"\0\0\0\x04cICP(.)(.)"}
    if path and image.format in patterns:
        with path.open("rb") as file:
            if found := re.search(patterns[image.format], file.read(_HEADER_BYTES), re.DOTALL):
                return ord(found[1]), ord(found[2])
    return 1, 13


def _upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return pixels[:, ::-1] if orientation in (2, 3, 6, 7) else pixels


def _from_array(array: np.ndarray, name: str) -> Picture:
    if array.ndim not in (2, 3) or not array.size or np.atleast_3d(array).shape[2] > 4:
        raise InputError(
            f"{name}: expected a path, a Pillow image or an array of height x width x channels "
            f"(1 to 4), not an array of shape {array.shape}"
        )
    if array.dtype not in (np.uint8, np.uint16):
        if array.dtype.kind != "b" and "float" not in array.dtype.name:
            raise InputError(f"{name}: expected uint8, uint16 or floats, not {array.dtype}")
        array = array.astype(np.float32, copy=False)
        low, high = array.min(), array.max()
        # A little overshoot is what resizing leaves; more means another convention.
        if not (low >= -0.25 and high <= 1.25):
            raise InputError(f"{name}: floats must run from 0 to 1, not from {low:g} to {high:g}")
        array = array.clip(0, 1) if low < 0 or high > 1 else array
    colors, alpha = _split_alpha(array)
    return Picture(_as_rgb(colors) if alpha is None else np.dstack([_as_rgb(colors), alpha]), name)
