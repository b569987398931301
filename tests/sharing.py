"""Shares the tests between CI's two sides, which have the oldest and the newest JAX.

The files stand in one queue. The sides take them from opposite ends until they meet, so both end
together, and only a file near the middle can change sides.
"""

import collections
import functools
import itertools
import re
from pathlib import Path

ON_BOTH = ("tests/ops/", "tests/test_stored.py")
_NEEDS_A_PEER = re.compile(r"""(import |from |importorskip\(\s*")(torch|sklearn|skimage|onnx)""")
_STARTS_A_PROCESS = re.compile(r"^import subprocess", re.MULTILINE)
_source = functools.cache(Path.read_text)


def run_share(session, side, claims):
    """`claims` is a folder that the sides have in common."""
    items = itertools.chain(_share(session.items, side, claims), [None])
    for item, following in itertools.pairwise(items):
        session.config.hook.pytest_runtest_protocol(item=item, nextitem=following)


def _share(items, side, claims):
    queue = collections.defaultdict(list)
    for item in items:
        queue[_group_of(item)].append(item)
    for name in [name for name, group in queue.items() if group[0].nodeid.startswith(ON_BOTH)]:
        yield from queue.pop(name)
    for name in sorted(queue, key=lambda n: (_place(queue[n][0]), n), reverse=side == "oldest"):
        is_able = side == "oldest" or not _NEEDS_A_PEER.search(_source(queue[name][0].path))
        if is_able and _claim(claims / name):
            yield from queue[name]


def _group_of(item):
    """A file's tests share fixtures and programs. So do those of one row of a table."""
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    return item.nodeid.partition("::")[0].replace("/", ".") + "." + parameters.get("train", "")


def _place(item):
    """From the newest side's end. The oldest JAX is much the quicker without optimisations.

    That holds only in this process, which has `inlined_platform_choices`.
    """
    source = _source(item.path)
    if _NEEDS_A_PEER.search(source):
        return 4
    if _STARTS_A_PROCESS.search(source):
        return 0
    return 1 if "full_compiling" in source else 3 if "quick_compiling" in source else 2


def _claim(path):
    try:
        path.mkdir(parents=True)
    except FileExistsError:
        return False
    return True
