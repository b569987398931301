import numpy as np
from PIL import Image

import nstjax
from nstjax.cli.main import main


def saved(path, pixels, **settings):
    pixels = np.asarray(pixels)
    Image.fromarray(pixels if pixels.dtype == np.uint8 else np.uint8(pixels * 255)).save(
        path, **settings
    )
    return path


def replayed(output, *words):
    """The result of a command, which its recipe must give again."""
    assert main(["stylize", *map(str, words), "-o", str(output), "-q"]) == 0
    result = np.asarray(Image.open(output))
    assert np.array_equal(np.rint(nstjax.replay(output) * 255), result)
    return result / 255


def edge_likeness(a, b):
    """The correlation of two pictures' steps in brightness."""
    steps = (np.r_[np.diff(x.mean(2), axis=0).ravel(), np.diff(x.mean(2)).ravel()] for x in (a, b))
    return np.corrcoef(*steps)[0, 1]


def redness(image):
    return np.mean(image[..., 0] - image[..., 2])
