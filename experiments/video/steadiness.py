"""Compares smoothed videos with ones painted frame by frame.

    python -m experiments.video.steadiness SHOWCASE [--models NAME|RUN ...] [--styles NAME ...]

Each row is a mean over the styles. The style distances are the usual loss of VGG-16's means and
deviations, and `style_resnet` of `nstjax compare`.
"""

import argparse
import functools
from collections.abc import Sequence
from pathlib import Path

import jax
import numpy as np

import nstjax
from experiments.video import clips
from nstjax.bench.measures import resnet_distances, style_distance
from nstjax.files.reading import load_picture
from nstjax.losses import STYLE_LOSSES
from nstjax.methods import find_model
from nstjax.methods.base import VideoOptions
from nstjax.modules import Encoder
from nstjax.picture import scaled_to_area
from nstjax.video.motion import correspondence

_LAYERS = ("relu1_1", "relu2_1", "relu3_1", "relu4_1")
_LOSS = STYLE_LOSSES["mean-variance"]


class StyleJudges:
    def __init__(self) -> None:
        self._resnet, self._vgg = resnet_distances("resnet50"), nstjax.load_vgg().frozen(_LAYERS)
        self._of_style = functools.cache(self._read_style)

    def distances(self, frames: Sequence[np.ndarray], style: Path, count: int) -> np.ndarray:
        wanted = self._of_style(style)
        found = [
            (
                sum(map(_LOSS.distance, _summaries(self._vgg, rgb), wanted[0])),
                style_distance(self._resnet.summary(rgb), wanted[1]),
            )
            for rgb in frames[len(frames) // count // 2 :: len(frames) // count][:count]
        ]
        return np.mean(found, 0)

    def _read_style(self, style: Path) -> tuple:
        picture = load_picture(style)
        rgb = picture.canvas(scaled_to_area(picture.size, 512**2)).rgb
        return _summaries(self._vgg, rgb), self._resnet.targets(rgb)


@jax.jit
def _summaries(vgg: Encoder, rgb: np.ndarray) -> list:
    return [_LOSS.summary(x[0], None) for x in vgg(rgb[None], _LAYERS).values()]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("showcase", type=Path)
    parser.add_argument("--models", nargs="+", default=["fast"])
    parser.add_argument("--styles", nargs="+", default=["van-gogh", "kandinsky", "munch"])
    parser.add_argument("--clips", nargs="+", choices=clips.NAMES, default=clips.NAMES)
    parser.add_argument("--smoothing", nargs="+", type=float, default=[0, VideoOptions().smoothing])
    parser.add_argument("--frames", type=int, help="only the first ones")
    parser.add_argument("--judged", type=int, default=4, help="frames for the style distances")
    arguments = parser.parse_args()

    styles = [next(arguments.showcase.glob(f"styles/{name}*")) for name in arguments.styles]
    judges = StyleJudges()
    print("clip model smoothing: warping error x 1000, frame difference, VGG, ResNet")
    for name in arguments.clips:
        frames = clips.clip(arguments.showcase, name)[: arguments.frames]
        motions = map(correspondence, frames[1:], frames)
        flows = [np.where(reliable[..., None], flow, np.nan) for flow, reliable in motions]
        own = (
            nstjax.warping_error(frames, flows=flows).mean * 1000,
            nstjax.frame_difference(frames).mean,
        )
        print(f"{name} original: {own[0]:.3f} {own[1]:.4f}")
        for model in arguments.models:
            for smoothing in arguments.smoothing:
                rows = []
                for style in styles:
                    options = {"weights": find_model(model), "smoothing": smoothing}
                    painted = list(nstjax.stylize_frames(frames, style, **options))
                    error = nstjax.warping_error(painted, flows=flows).mean * 1000
                    difference = nstjax.frame_difference(painted).mean
                    rows.append(
                        (error, difference, *judges.distances(painted, style, arguments.judged))
                    )
                figures = "{:.3f} {:.4f} {:.2f} {:.3f}".format(*np.mean(rows, 0))
                each = np.round(rows, 3)[:, [0, 2]].tolist()
                print(f"{name} {model} {smoothing}: {figures}; by style {each}", flush=True)


main()
