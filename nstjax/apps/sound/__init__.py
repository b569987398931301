"""Style transfer and texture synthesis of sound."""

from typing import Any

from nstjax.apps.sound.options import PRESETS, AudioOptions
from nstjax.methods.base import Method


def _job(task: Any, options: AudioOptions, progress: bool) -> Any:
    from nstjax.apps.sound.job import stylize_sound

    return stylize_sound(task, options, progress)


METHODS = (
    Method(
        "audio",
        "sound",
        "gives a sound the timbre of another; also textures",
        PRESETS,
        painter=None,
        verified="test: the loss equals NumPy's; the style's tones take the content's rhythm",
        job=_job,
    ),
)
