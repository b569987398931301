"""Plain glyphs, and effects drawn on them. Needs fonts-dejavu-core and fonts-noto-cjk."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage, spatial

SANS, SERIF = "DejaVuSans-Bold.ttf", "DejaVuSerif-Bold.ttf"
CHINESE = "NotoSerifCJK-Bold.ttc"


def plain(text: str, font: str, size: tuple[int, int], height: int, drop: float = 0) -> np.ndarray:
    """White on black, `drop` of the picture's height below its middle."""
    image, face = Image.new("L", size), ImageFont.truetype(font, height)
    left, top, right, bottom = face.getbbox(text)
    corner = (size[0] - left - right) / 2, (size[1] - top - bottom) / 2 + drop * size[1]
    ImageDraw.Draw(image).text(corner, text, 255, face)
    return np.asarray(image)


def flames(glyph: np.ndarray) -> np.ndarray:
    """Cracked embers, whose heat is carried up by turbulence."""
    rng, depth = np.random.default_rng(1), _depth(glyph)
    rows, columns = np.indices(glyph.shape, np.float32)
    sway, lift = (_noise(rng, glyph.shape, 16, 2) for _ in range(2))
    fuel = np.exp(-np.square(depth / 5)) * (1 + 0.5 * _noise(rng, glyph.shape, 7)).clip(0)
    heat = np.zeros_like(fuel)
    for _ in range(70):
        risen = cv2.remap(heat, columns + 0.8 * sway, rows + 2 + 0.5 * lift, cv2.INTER_CUBIC)
        heat = 0.955 * risen + 0.13 * fuel
    heat = heat.clip(0) * (1 + 0.2 * _noise(rng, glyph.shape, 4, 3))
    heat = 0.75 * heat**0.9 + 0.2 * ndimage.gaussian_filter(heat, 22)
    sparks = ndimage.gaussian_filter(np.float32(rng.random(glyph.shape) < 7e-4), (1.8, 0.8))
    heat += 7 * sparks * np.exp(depth.clip(None, 0) / 45)
    cracks = np.exp(-np.square(_cell_edges(rng, glyph.shape, 17) / 1.8))
    embers = 0.12 + 0.04 * _noise(rng, glyph.shape, 3) + cracks * (0.5 + 0.15 * sway)
    heat = _over(embers + 0.5 * np.exp(-depth.clip(0) / 4), heat, glyph / 255)
    heat += 0.55 * np.exp(-np.square(depth / 2))
    return _bytes(np.dstack([2.4 * heat, 1.35 * heat - 0.3, 1.3 * heat - 0.95]).clip(0.03))


def meadow(glyph: np.ndarray, flowers: np.ndarray) -> np.ndarray:
    """A raised bed of a painting's flowers, fringed with leaves, on paper."""
    rng, depth = np.random.default_rng(2), _depth(glyph)
    height, width = glyph.shape
    fine = Image.new("RGBA", (3 * width, 3 * height), (50, 90, 30, 0))
    draw, rim = ImageDraw.Draw(fine), np.argwhere(np.abs(depth - 1) < 2)
    down, across = np.gradient(ndimage.gaussian_filter(depth, 3))
    for y, x in rim[rng.integers(len(rim), size=len(rim) // 5)]:
        way = -complex(across[y, x], down[y, x]) * np.exp(0.7j * rng.normal()) * rng.uniform(8, 20)
        outline = np.array([0, 0.3 + 0.17j, 0.6 + 0.17j, 1, 0.6 - 0.17j, 0.3 - 0.17j])
        points = 3 * (complex(x, y) + way * outline)
        green = np.array([70, 125, 40]) * rng.uniform(0.5, 1.5) + [rng.uniform(0, 35), 0, 0]
        draw.polygon([(p.real, p.imag) for p in points], tuple(map(int, green)), (25, 55, 20))
    leaves = np.asarray(fine.resize((width, height), Image.Resampling.LANCZOS)) / 255
    cover = np.maximum(leaves[..., 3], glyph / 255)
    shadow = ndimage.shift(ndimage.gaussian_filter(cover, 6), (9, 6))
    paper = (1 - 0.55 * shadow + 0.008 * _noise(rng, glyph.shape, 2))[..., None] * [
        0.96,
        0.93,
        0.86,
    ]
    pads = [(0, height), (0, width), (0, 0)]
    bed = np.pad(flowers / 255, pads, "symmetric")[:height, :width]
    bed = (1.6 * (bed - 0.55) + 0.6) * (1.05 - 0.5 * np.exp(-depth.clip(0) / 6))[..., None]
    planted = _over(bed, paper, glyph[..., None] / 255)
    return _bytes(_over(leaves[..., :3], planted, leaves[..., 3:]))


def _depth(glyph: np.ndarray) -> np.ndarray:
    """Pixels inside the outline; negative outside it."""
    inside, outside = (ndimage.distance_transform_edt(x) for x in (glyph > 127, glyph <= 127))
    return ndimage.gaussian_filter(inside - outside, 0.8).astype(np.float32)


def _noise(rng: np.random.Generator, size: tuple, grain: float, stretch: float = 1) -> np.ndarray:
    total = np.zeros(size, np.float32)
    for share in (1, 0.5, 0.25):
        sigma = grain * share / 2
        layer = ndimage.gaussian_filter(
            rng.normal(size=size), (sigma * stretch, sigma), mode="wrap"
        )
        total += share * layer / layer.std()
    return total / total.std()


def _cell_edges(rng: np.random.Generator, size: tuple, spacing: int) -> np.ndarray:
    seeds = rng.random((size[0] * size[1] // spacing**2, 2)) * size
    nearest, _ = spatial.KDTree(seeds).query(np.dstack(np.indices(size)), 2)
    return nearest[..., 1] - nearest[..., 0]


def _over(front: np.ndarray, back: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    return back + alpha * (front - back)


def _bytes(rgb: np.ndarray) -> np.ndarray:
    return np.rint(rgb.clip(0, 1) * 255).astype(np.uint8)
