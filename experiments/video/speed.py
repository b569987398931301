"""Times the whole pipeline against the bare model, and finds its peak memory on longer clips.

    python -m experiments.video.speed SHOWCASE [--method M] [--width N] [--rounds N] [--memory]

The clip is the showcase's flower, played forwards and backwards, as H.264. The bare model is
called on frames that are already in memory, with no decoding, smoothing or encoding.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import cv2
import numpy as np

import nstjax
from experiments.video import clips


def save_clip(path: Path, frames: list[np.ndarray], count: int) -> Path:
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", 30, {"preset": "veryfast"})
        stream.cctx.height, stream.cctx.width = frames[0].shape[:2]
        for frame in itertools.islice(itertools.cycle(frames + frames[::-1]), count):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        file.mux(stream.encode(None))
    return path


def peak_megabytes(*words: object) -> float:
    process = subprocess.Popen([sys.executable, "-m", "nstjax", *map(str, words)])
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss / 1000


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("showcase", type=Path)
    parser.add_argument("--method", default="fast")
    parser.add_argument("--width", type=int, default=640)
    parser.add_argument("--frames", type=int, default=300)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--memory", action="store_true", help="of the command, at ten times too")
    arguments = parser.parse_args()

    size, count = (arguments.width, arguments.width * 9 // 16), arguments.frames
    frames = [cv2.resize(x, size) for x in clips.clip(arguments.showcase, "flower")[:count]]
    style = next(arguments.showcase.glob("styles/van-gogh*"))
    with tempfile.TemporaryDirectory() as folder:
        clip, output = save_clip(Path(folder, "in.mp4"), frames, count), Path(folder, "out.mp4")
        if arguments.memory:
            long = save_clip(Path(folder, "long.mp4"), frames, 10 * count)
            flags = "-o", output, "--overwrite", "--method", arguments.method, "-q"
            for path, length in ((clip, count), (clip, count), (long, 10 * count)):
                began, peak = time.perf_counter(), peak_megabytes("stylize", path, style, *flags)
                print(f"{length} frames: {peak:.0f} MB, {time.perf_counter() - began:.1f} s")
            return

        model = nstjax.load(arguments.method)
        code = model.encode_style(style)

        def bare() -> None:
            for frame in itertools.islice(itertools.cycle(frames), count):
                np.asarray(model(frame, code))

        def whole() -> None:
            nstjax.stylize(clip, style, method=arguments.method, output=output, overwrite=True)

        rates = []
        for _ in range(1 + arguments.rounds):  # The first compiles.
            rates.append([])
            for work in (whole, bare):
                began = time.perf_counter()
                work()
                rates[-1].append(count / (time.perf_counter() - began))
            print("whole {:.1f}, bare {:.1f} frames a second".format(*rates[-1]), flush=True)
        whole_rate, bare_rate = np.median(rates[1:], 0)
        print(f"medians: {whole_rate:.1f} and {bare_rate:.1f}: {whole_rate / bare_rate:.0%}")


main()
