"""Brings pixels to sRGB, from an ICC profile or from the code points of ITU-T H.273."""

import warnings

import imagecodecs
import numpy as np

from nstjax.picture import to_float

# A fixed creation date keeps equal pictures equal as files.
_profile = imagecodecs.cms_profile("srgb")
SRGB_PROFILE: bytes = _profile[:24] + bytes([7, 208, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0]) + _profile[36:]

_D65 = (0.3127, 0.3290)
_SRGB_PRIMARIES = ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06))
_WIDE_PRIMARIES = {
    9: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),  # BT.2020
    12: ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060)),  # Display P3
}
_LINEAR, _PQ, _HLG = 8, 16, 18
_WHITE_NITS = 203  # ITU-R BT.2408
_KNEE = 0.7


def from_profile(colors: np.ndarray, profile: bytes, name: str) -> np.ndarray | None:
    """Convert 1, 3 or 4 (CMYK) channels. An unusable profile gives a warning and None."""
    space = {1: "gray", 3: "rgb", 4: "cmyk"}[colors.shape[2]]
    try:
        return imagecodecs.cms_transform(
            np.ascontiguousarray(colors[..., 0] if space == "gray" else colors),
            profile,
            SRGB_PROFILE,
            colorspace=space,
            planar=False,
            outcolorspace="rgb",
        )
    except imagecodecs.CmsError:
        warnings.warn(f"{name}: unusable colour profile, read as sRGB", stacklevel=2)
        return None


def is_like_srgb(primaries: int, transfer: int) -> bool:
    return primaries not in _WIDE_PRIMARIES and transfer not in (_LINEAR, _PQ, _HLG)


def from_code_points(rgb: np.ndarray, primaries: int, transfer: int) -> np.ndarray:
    """Convert wide-gamut or HDR pixels. HDR highlights are compressed, not clipped."""
    if is_like_srgb(primaries, transfer):
        return rgb
    to_xyz = _rgb_to_xyz(_WIDE_PRIMARIES.get(primaries, _SRGB_PRIMARIES))
    matrix = np.linalg.solve(_rgb_to_xyz(_SRGB_PRIMARIES), to_xyz).astype(np.float32)
    light = (_to_light(to_float(rgb), transfer) @ matrix.T).clip(0)
    if transfer in (_PQ, _HLG):
        excess = (light - _KNEE).clip(0)
        light = light - excess + excess / (1 + excess / (1 - _KNEE))
    light = light.clip(0, 1)
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def _to_light(signal: np.ndarray, transfer: int) -> np.ndarray:
    """Linear light, with diffuse white at 1. The HDR curves are those of ITU-R BT.2100."""
    if transfer == _PQ:
        root = signal ** (1 / 78.84375)
        ratio = (root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)
        return ratio ** (1 / 0.1593017578125) * (10_000 / _WHITE_NITS)
    if transfer == _HLG:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        scene = np.where(signal <= 0.5, signal**2 / 3, bright)
        luminance = scene @ np.array([0.2627, 0.6780, 0.0593], np.float32)
        return scene * luminance[..., None] ** 0.2 * (1000 / _WHITE_NITS)
    if transfer == _LINEAR:
        return signal
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _rgb_to_xyz(primaries: tuple[tuple[float, float], ...]) -> np.ndarray:
    xyz = np.array([(x / y, 1, (1 - x - y) / y) for x, y in (*primaries, _D65)]).T
    return xyz[:, :3] * np.linalg.solve(xyz[:, :3], xyz[:, 3])
