"""What the training of every method does around the trainer."""

import contextlib
import logging
from typing import Any

import jax
import numpy as np

from nstjax.files.model import RUN_MODEL, Header
from nstjax.jobs.provenance import remember_inputs, setup_of
from nstjax.jobs.studio import environment
from nstjax.jobs.train_request import Request
from nstjax.methods.trainable import Trained
from nstjax.runtime import devices
from nstjax.train import run_folder
from nstjax.train.loop import Trainer
from nstjax.train.plan import Groups, Plan, Tree

_log = logging.getLogger(__name__)


class Course:
    def __init__(self, request: Request, trainer: Trainer) -> None:
        self.request, self.trainer, self.config = request, trainer, request.config()
        self.writes = jax.process_index() == 0
        self._setups: list[dict[str, Any]] = []

    @classmethod
    def plan_of(cls, request: Request) -> Plan:
        """For a loop of the user's own."""
        raise NotImplementedError

    def train(self) -> Trained:
        raise NotImplementedError

    def publish(self, step: int, params: Groups, buffers: Tree) -> np.ndarray:
        raise NotImplementedError

    def run(self) -> Any:
        trainer = self.trainer
        with contextlib.ExitStack() as stack:
            if self.writes:
                options, setup = self.request.options, setup_of(trainer)
                self._setups = stack.enter_context(
                    run_folder.claim(trainer.folder, self.config, options, setup)
                )
                remember_inputs(self.request, self.config)
            stack.enter_context(devices.single_threaded_lapack())
            model = self.train()
        if skipped := trainer.sampler.skipped:
            _log.warning("skipped %d damaged pictures, named above", skipped)
        if self.writes:
            _log.info("Saved %s at step %d", trainer.folder / RUN_MODEL, model.card["steps"])
        return model

    def header(self, start: Trained, step: int, examples: int, **more: Any) -> Header:
        options = self.request.options
        card = {
            "steps": step,
            "examples": examples,
            "data": self.config["content"],
            "terms": options.terms,
            "made_with": environment(),
            run_folder.SETUPS: self._setups,
            **more,
        }
        if options.weights:
            card["started_from"] = start.card
        return start.header.model_copy(update={"recipe": self.config, "card": card})
