"""Makes the sounds of docs/sound.md, and the picture of their spectrograms.

    python -m experiments.applications.sound SAMPLES

SAMPLES is the folder of Debian's sonic-pi-samples (CC0, from Freesound).
"""

import sys
from pathlib import Path

import numpy as np

import nstjax
from experiments import ROOT
from experiments.gallery import cell, save
from nstjax.apps.sound.spectrogram import picture_of
from nstjax.files.sound import read_sound

RATE, SECONDS, BINS = 22_050, 3.4, 240
GLOW = np.array([(0, 0, 0.05), (0.35, 0.05, 0.45), (0.9, 0.35, 0.15), (1, 1, 0.7)])


def spectrogram(path: Path) -> np.ndarray:
    samples = np.resize(read_sound(path, RATE), int(SECONDS * RATE))
    levels = np.asarray(picture_of(0.1 * samples / samples.std()))[:, BINS::-1, 0].T
    return np.dstack([np.interp(levels, np.linspace(0, 0.7, 4), shades) for shades in GLOW.T])


def main(samples: Path) -> None:
    drums, choir, tabla = (samples / f"{x}.flac" for x in ("loop_amen", "ambi_choir", "loop_tabla"))
    sung, texture = (ROOT / f"docs/pictures/{x}.ogg" for x in ("drums_as_choir", "tabla_texture"))
    options = {"method": "audio", "seconds": SECONDS, "overwrite": True}
    nstjax.stylize(drums, choir, output=sung, **options)
    nstjax.stylize(tabla, preset="texture", output=texture, **options)
    shown = {
        "drums": drums,
        "choir": choir,
        "drums as choir": sung,
        "tabla": tabla,
        "its texture": texture,
    }
    save("sound", [cell(spectrogram(x), (300, 220), [], name) for name, x in shown.items()], 5)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
