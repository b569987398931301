import atexit
import gc

import jax
import pytest
import safetensors.numpy
from jax.experimental.compilation_cache import compilation_cache

from tests import compiling, sharing
from tests.support import SHARED, save_picture, seeded_vgg

gc.set_threshold(200_000)  # As the command does: tracing makes many objects and little garbage.
jax.config.update("jax_num_cpu_devices", 2)
# jaxlib 0.12.2 can spin for ever while it clears its jit cache at exit, after all tests have run.
atexit.unregister(jax._src.api.clean_up)
compiling.inlined_platform_choices()


def pytest_addoption(parser):
    parser.addoption("--side", choices=("oldest", "newest"), help="run only this side's share")


def pytest_collection_modifyitems(config, items):
    if side := config.getoption("side"):
        items[:] = [item for item in items if sharing.runs_on(side, item.nodeid)]


def pytest_runtest_setup(item):
    if item.get_closest_marker("shared") and not SHARED.is_dir():
        pytest.skip(f"the sample files are not at {SHARED}")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Child processes share it. It has no bound on its size, for which each write reads it all."""
    folder = tmp_path_factory.mktemp("cache")
    settings = {
        "jax_compilation_cache_dir": str(folder / "programs"),
        "jax_persistent_cache_min_compile_time_secs": 0.05,
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NSTJAX_CACHE", str(folder))
        for name, value in settings.items():
            jax.config.update(name, value)
            patch.setenv(name.upper(), str(value))
        compilation_cache.reset_cache()
        yield


@pytest.fixture(scope="module")
def quick_compiling():
    """For tiny networks, which take longer to optimise than to run. Child processes get it too."""
    with compiling.optimising(False), pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAX_DISABLE_MOST_OPTIMIZATIONS", "1")
        yield


@pytest.fixture
def full_compiling():
    """For a test of such a module that takes many steps."""
    with compiling.optimising(True):
        yield


@pytest.fixture(scope="session")
def seeded_encoder(tmp_path_factory):
    path = tmp_path_factory.mktemp("weights") / "seeded.safetensors"
    safetensors.numpy.save_file(seeded_vgg(16), path)
    return path


@pytest.fixture(scope="session")
def quick(seeded_encoder):
    """Options under which `gatys` compiles and runs in a second or two, with no download."""
    layers = {"style_layers": ["relu1_1"], "content_layers": ["relu1_2"]}
    return {
        "method": "gatys",
        "encoder": seeded_encoder,
        "steps": 6,
        "start": "recolored",
        **layers,
    }


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for index in range(12):
        save_picture(folder / f"{index}.png", index, (40 + index, 56))
    return folder


@pytest.fixture(scope="session")
def paintings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paintings")
    names = ("wave", "night", "scream")
    return [save_picture(folder / f"{name}.png", 20 + n) for n, name in enumerate(names)]


@pytest.fixture(scope="session")
def tiny(photos, paintings, seeded_encoder):
    """Options under which a network trains in a few seconds, with no download."""
    inputs = {"content": photos, "style": paintings[:1], "encoder": seeded_encoder}
    return {"preset": "tiny", "steps": 12, "devices": 1, **inputs}


@pytest.fixture
def pair(tmp_path):
    return save_picture(tmp_path / "photo.png", 0), save_picture(tmp_path / "painting.png", 1)
