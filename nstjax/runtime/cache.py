"""What is kept between processes."""

import os
from pathlib import Path

import jax
import platformdirs
from jax.experimental.compilation_cache import compilation_cache

_MOST_PROGRAM_BYTES = 2 << 30


def cache_folder() -> Path:
    return Path(os.environ.get("NSTJAX_CACHE") or platformdirs.user_cache_dir("nstjax"))


def keep_compiled_programs() -> None:
    """Turn on JAX's persistent cache, unless the user has set it up already."""
    if jax.config.values["jax_compilation_cache_dir"] is None:
        jax.config.update("jax_compilation_cache_dir", str(cache_folder() / "programs"))
        jax.config.update("jax_compilation_cache_max_size", _MOST_PROGRAM_BYTES)
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.05)
        # JAX decides at its first compilation whether there is a cache.
        compilation_cache.reset_cache()
