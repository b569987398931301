"""Scores the methods of any style against another system's results. Needs the extra `peer`.

    python -m experiments.fast_quality SHOWCASE RESULTS [METHOD ...]

SHOWCASE holds content/ and styles/. RESULTS holds pictures named CONTENT--STYLE, made from the
central 512 px squares of those. The methods are `fast` unless named.
"""

import functools
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from scipy.ndimage import uniform_filter

import nstjax
from experiments.fast_quality.judge import Judge, content_distance, style_distance


@functools.cache
def square(path: Path) -> np.ndarray:
    image = Image.open(path).convert("RGB")
    return np.asarray(ImageOps.fit(image, (512, 512), Image.Resampling.LANCZOS))


def ssim(first: np.ndarray, second: np.ndarray) -> float:
    """Of the grey pictures, in windows of 7x7."""
    x, y = (np.asarray(Image.fromarray(z).convert("L")) / 255 for z in (first, second))
    mx, my, xx, yy, xy = (uniform_filter(z, 7)[3:-3, 3:-3] for z in (x, y, x * x, y * y, x * y))
    light = (2 * mx * my + 1e-4) / (mx**2 + my**2 + 1e-4)
    return float(np.mean(light * (2 * (xy - mx * my) + 9e-4) / (xx + yy - mx**2 - my**2 + 9e-4)))


def main() -> None:
    showcase, results, *methods = sys.argv[1:]
    judge, models = Judge(), {name: nstjax.load(name) for name in methods or ["fast"]}
    features = functools.cache(lambda path: judge.features(square(path)))
    scores: dict[str, list] = {name: [] for name in ("theirs", *models)}
    for path in sorted(Path(results).iterdir()):
        content, style = (
            Path(showcase, folder, f"{name}.jpg")
            for folder, name in zip(("content", "styles"), path.stem.split("--"), strict=True)
        )
        pictures = {"theirs": square(path)}
        for name, model in models.items():
            painted = model.run(square(content), model.encode_style(square(style)), tuned=False)
            pictures[name] = np.uint8(np.rint(painted * 255))
        for name, pixels in pictures.items():
            own = judge.features(pixels)
            distances = (
                content_distance(own, features(content)),
                style_distance(own, features(style)),
            )
            scores[name].append((*distances, ssim(pixels, square(content))))

    for name, rows in scores.items():
        content, style, similarity = np.mean(rows, 0)
        closer = np.less(rows, scores["theirs"])[:, :2]
        print(
            f"{name}: content {content:.3f}, style {style:.3f}, SSIM {similarity:.3f}; of "
            f"{len(rows)} pairs closer in {closer.sum(0)}, and on both in {closer.all(1).sum()}"
        )


main()
