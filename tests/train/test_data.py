import shutil
import socket

import numpy as np
import pytest
from PIL import Image

import nstjax
from nstjax.train.data import Sampler
from nstjax.train.options import TrainOptions
from nstjax.train.sources import open_source
from tests.support import SHARED, picture, save_picture

pytestmark = pytest.mark.slow


def batches(source, steps, rows=range(4), **options):
    sampler = Sampler(source, TrainOptions(**options))
    with sampler.batches(steps, lambda step: 16, lambda step: step * 4 + np.array(rows)) as found:
        return np.array([examples.images for examples in found])


@pytest.fixture
def greys(tmp_path):
    """A picture's brightness is ten times its number."""
    for index in range(8):
        (tmp_path / f"class {index % 2}").mkdir(exist_ok=True)
        Image.new("L", (5 + index, 30), 10 * index).save(
            tmp_path / f"class {index % 2}/{index}é.PNG"
        )
    return tmp_path


def test_each_epoch_has_every_picture_once_in_a_new_order(greys):
    first, second = (
        (batches(open_source(greys), range(4))[..., 0, 0, 0] // 10).reshape(2, 8).tolist()
    )
    assert sorted(first) == sorted(second) == list(range(8))
    assert first != second


def test_a_batch_depends_on_the_seed_and_step_and_splits_by_host(photos):
    source, crops = open_source(photos), {"smallest_crop": 0.5}
    whole = batches(source, range(6), **crops)
    assert np.array_equal(batches(source, range(4, 6), [2, 3], **crops), whole[4:, 2:])
    assert not np.array_equal(batches(source, range(6), seed=1, **crops), whole)


def test_damaged_files_are_named_once_and_skipped_repeatably(greys, caplog):
    (greys / "empty.jpg").touch()
    (greys / "cut.png").write_bytes(save_picture(greys / "cut.png").read_bytes()[:999])
    (greys / "notes.txt").write_text("not a picture")
    (greys / "._fork.jpg").write_text("hidden")
    (greys / ".cache").mkdir()
    save_picture(greys / ".cache/thumbnail.png")
    (greys / "class 0/loop").symlink_to(greys)
    source = open_source(greys)
    found = batches(source, range(10))
    assert source.length == 10
    assert sorted(m.split(":")[0].rpartition("/")[2] for m in caplog.messages) == [
        "cut.png",
        "empty.jpg",
    ]
    assert set(found.ravel()) == set(range(0, 80, 10))
    assert np.array_equal(batches(source, range(10)), found)


def test_a_folder_that_is_mostly_damaged_or_empty_is_refused(tmp_path):
    with pytest.raises(nstjax.InputError, match="holds no pictures"):
        open_source(tmp_path)
    save_picture(tmp_path / "good.png")
    for name in "ab":
        (tmp_path / f"{name}.jpg").touch()
    with pytest.raises(nstjax.InputError, match="2 of 3"):
        Sampler(open_source(tmp_path), TrainOptions()).check()


def test_patterns_and_the_runs_own_folder_are_left_out(greys):
    assert open_source(greys, ["class 0/*", "1*"]).length == 3
    assert open_source(greys, outside=greys / "class 1").length == 4
    assert open_source(greys, outside=greys.parent).length == 8


def test_the_digest_survives_a_move_but_not_a_change(photos, tmp_path):
    copy = shutil.copytree(photos, tmp_path / "copy")
    assert open_source(copy).digest == open_source(photos).digest
    save_picture(copy / "0.png", 99)
    assert open_source(copy).digest != open_source(photos).digest


@pytest.mark.shared
def test_every_format_and_orientation_trains():
    source = open_source(SHARED / "data/formats", ["heic/*"])
    sampler = Sampler(source, TrainOptions())
    assert {sampler.example(n, 32).shape for n in range(source.length)} == {(32, 32, 3)}
    assert not sampler.damaged
    turned = open_source(SHARED / "data/formats/exif_orientation")
    assert {turned.read(n, 64).size for n in range(8)} == {(150, 225)}


@pytest.fixture
def data_set(photos, tmp_path, monkeypatch):
    monkeypatch.setenv("TFDS_DATA_DIR", str(tmp_path))  # TFDS reads it as it is imported.
    import tensorflow_datasets as tfds

    def refuse(*arguments, **_):
        raise AssertionError(f"looked up {arguments}")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(tfds.core.utils.gcs_utils, "_is_gcs_disabled", True)

    class Blobs(tfds.core.GeneratorBasedBuilder, skip_registration=True):
        VERSION = tfds.core.Version("1.0.0")

        def _info(self):
            features = tfds.features.FeaturesDict(
                {"label": np.int64, "photo": tfds.features.Image()}
            )
            return tfds.core.DatasetInfo(builder=self, features=features)

        def _split_generators(self, _):
            return {"train": self._generate_examples(8), "test": self._generate_examples(2)}

        def _generate_examples(self, count):
            return ((n, {"label": n, "photo": photos / f"{n}.png"}) for n in range(count))

    offline = tfds.download.DownloadConfig(try_download_gcs=False)
    Blobs(data_dir=tmp_path, file_format="array_record").download_and_prepare(
        download_config=offline
    )


@pytest.mark.usefixtures("data_set")
def test_a_tfds_data_set_trains(tiny, tmp_path):
    source = open_source("tfds:blobs")
    found = sorted((source.read(n, 16).pixels for n in range(source.length)), key=len)
    assert all(np.array_equal(found[n], picture(n, 40 + n, 56)) for n in range(8))
    assert open_source("tfds:blobs:1.0.0@test").length == 2
    for name, cause in (("blobs@valid", "valid"), ("mnist", "tfds build mnist")):
        with pytest.raises(nstjax.InputError, match=cause):
            open_source(f"tfds:{name}")
    model = nstjax.train_model("johnson", run=tmp_path / "run", **tiny | {"content": "tfds:blobs"})
    assert model.card["data"]["pictures"] == 8


def test_a_loader_that_fails_ends_the_run(photos):
    def read(index, side):
        raise MemoryError

    with pytest.raises(MemoryError):
        batches(open_source(photos)._replace(read=read), range(4))
