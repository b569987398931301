"""`nstjax.train_model`: joins a method's plan, the data and the trainer."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax

from nstjax.errors import InputError
from nstjax.files.reading import Source
from nstjax.jobs.course import Course
from nstjax.jobs.gan_course import GanCourse
from nstjax.jobs.painter_course import PainterCourse
from nstjax.jobs.train_request import Request, read_request
from nstjax.methods.stylegan.options import GanDesign
from nstjax.runtime import cache, devices
from nstjax.runtime.cluster import join_cluster
from nstjax.train import run_folder
from nstjax.train.data import Sampler
from nstjax.train.layout import Layout
from nstjax.train.loop import Trainer
from nstjax.train.options import TrainOptions
from nstjax.train.plan import Plan
from nstjax.train.programs import Programs
from nstjax.train.stopping import Signals, Stopper

_log = logging.getLogger(__name__)


def train_model(
    method: str,
    *,
    run: str | Path,
    content: str | Path | None = None,
    style: Source | Sequence[Source] = (),
    preset: str = "compact",
    devices: int | None = None,
    coordinator: str | None = None,
    processes: int | None = None,
    rank: int | None = None,
    progress: bool = False,
    **options: Any,
) -> Any:
    """Train in the folder `run`, or continue there. `options` are those of `nstjax train`."""
    run = Path(run)
    request = read_request(method, preset, options, content, style, run)
    run_folder.check_config(run, request.config(), request.options)
    sampler = checked_sampler(request)
    layout = _layout(request, devices, coordinator, processes, rank)
    return run_request(request, run, sampler, layout, progress=progress)


def checked_sampler(request: Request) -> Sampler:
    if request.options.needs_content and not request.source:
        raise InputError("--content: name a folder of photos, or tfds:NAME")
    sampler = request.sampler()
    sampler.check()
    return sampler


def run_request(
    request: Request,
    run: Path,
    sampler: Sampler,
    layout: Layout,
    signals: Signals | None = None,
    programs: Programs | None = None,
    progress: bool = False,
) -> Any:
    stopper = Stopper(request.options.minutes, signals)
    programs = programs.for_run(request.config()) if programs else Programs()
    trainer = Trainer(run, request.options, layout, sampler, stopper, progress, programs)
    cache.keep_compiled_programs()
    return _course(request)(request, trainer).run()


def make_plan(
    method: str,
    style: Source | Sequence[Source] = (),
    preset: str = "compact",
    content: str | Path | None = None,
    **options: Any,
) -> tuple[Plan, TrainOptions]:
    """A method's plan and its options, for `nstjax.train.step` in a loop of your own."""
    request = read_request(method, preset, options, content, style, None)
    return _course(request).plan_of(request), request.options


def _course(request: Request) -> type[Course]:
    usual = GanCourse if isinstance(request.options, GanDesign) else PainterCourse
    return request.trainable.course or usual


def _layout(request: Request, count: int | None, *cluster: Any) -> Layout:
    devices.simulate_cpu_devices(count)
    join_cluster(*cluster)
    local = devices.find_devices(count)
    if jax.process_count() > 1 and len(local) != jax.local_device_count():
        raise InputError("--devices: several processes use all of theirs; hide others from them")
    used = jax.devices() if jax.process_count() > 1 else local
    layout = Layout(used, request.options)
    if jax.process_index() == 0:
        _log.info("Training %s on %s", request.method, devices.describe(used))
    return layout
