"""Deals the tests to CI's two sides, which have the oldest and the newest JAX.

Both sides should take about as long. The oldest is the quicker without optimisations, and alone
has PyTorch and the other peers.
"""

import re
import zlib

_ON_BOTH = re.compile(r"tests/(test_stored|ops/test_(eigen|patchmatch))")
_HALVED = re.compile(r"tests/ops/test_conv")
_ON_THE_OLDEST = re.compile(
    r"tests/(networks/|.*test_(pytorch|metrics)|bench/test_new_method|deploy/test_(guides|lowering)"
    r"|stylegan/test_(import|networks)|test_(descent|docs|losses|vgg)|train/test_step"
    r"|video/test_painting)"
)


def runs_on(side, name):
    if _ON_BOTH.match(name):
        return True
    is_oldest = zlib.crc32(name.encode()) % 2 if _HALVED.match(name) else _ON_THE_OLDEST.match(name)
    return bool(is_oldest) == (side == "oldest")
