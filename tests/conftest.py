import atexit
import gc

import jax
import pytest
import safetensors.numpy

from tests.support import SHARED, save_picture, seeded_vgg

gc.set_threshold(200_000)  # As the command does: tracing makes many objects and little garbage.
jax.config.update("jax_num_cpu_devices", 2)
# jaxlib 0.12.2 can spin for ever while it clears its jit cache at exit, after all tests have run.
atexit.unregister(jax._src.api.clean_up)


def pytest_addoption(parser):
    parser.addoption(
        "--half", type=int, choices=(0, 1), help="run only this half of the slow tests"
    )


def pytest_collection_modifyitems(config, items):
    """The tests of one row of a table stay together, as they share its training."""
    if (half := config.getoption("half")) is not None:
        rows = {}
        for item in [item for item in items if item.get_closest_marker("slow")]:
            row = item.callspec.params["train"] if "train" in item.fixturenames else item.nodeid
            if rows.setdefault(row, len(rows)) % 2 != half:
                items.remove(item)


def pytest_runtest_setup(item):
    if item.get_closest_marker("shared") and not SHARED.is_dir():
        pytest.skip(f"the sample files are not at {SHARED}")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NSTJAX_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="module")
def quick_compiling():
    """For tiny networks, which take longer to optimise than to run. Child processes get it too."""
    jax.config.update("jax_disable_most_optimizations", True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAX_DISABLE_MOST_OPTIMIZATIONS", "1")
        yield
    jax.config.update("jax_disable_most_optimizations", False)


@pytest.fixture
def full_compiling():
    """For a test of such a module that takes many steps: unoptimised, they are 15 times as slow."""
    before = jax.config.values["jax_disable_most_optimizations"]
    jax.config.update("jax_disable_most_optimizations", False)
    yield
    jax.config.update("jax_disable_most_optimizations", before)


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
