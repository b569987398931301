"""What `generate`'s options make of seeds and latents."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from nstjax.errors import InputError
from nstjax.methods.stylegan import figures
from nstjax.methods.stylegan.controls import GenerateOptions
from nstjax.methods.stylegan.figures import Subjects
from nstjax.methods.stylegan.model import GanModel, Latent
from nstjax.options import parse_seeds

Item = int | Latent

_MOST_PIXELS_IN_MEMORY = 2**28
_CELLS_OF_A_SUBJECT = {"truncation": 6, "noise": 4, "variation": 5, "edit": 7}


@dataclasses.dataclass(frozen=True)
class Cast:
    model: GanModel
    options: GenerateOptions
    items: Sequence[Item]

    def only(self, items: Sequence[Item], **changes: Any) -> "Cast":
        return Cast(self.model, self.options.model_copy(update=changes), items)

    def pictures(self) -> np.ndarray:
        self._check_room(len(self.items))
        return self._subjects().paint()

    def figure(self) -> np.ndarray:
        options, items, kind = self.options, self.items, self.options.figure or "grid"
        if kind == "mixing":
            return self._mixing()
        self._check_room(len(items) * _CELLS_OF_A_SUBJECT.get(kind, 1))
        if kind == "truncation":
            whole = self.only(items, truncation=1.0)._subjects()
            return figures.truncation(whole, options.truncation_layers)
        if kind == "edit":
            unedited = self.only(items, edit=None)._subjects()
            return figures.editing(unedited, str(options.edit), options.amount)
        if kind != "grid" and (options.noise == "none" or not self.model.design.noise):
            raise InputError(f"--figure {kind}: there is no noise to show")
        draw = {"noise": figures.noise_ablation, "variation": figures.variation}
        return draw.get(kind, figures.sheet)(self._subjects())

    def frames(self) -> Iterator[np.ndarray]:
        """A round trip, all with the first picture's noise, as a change of noise would flicker."""
        model, options, in_z = self.model, self.options, self.options.space == "z"
        if len(self.items) < 2:
            raise InputError("--seeds: a video needs at least two seeds or latents")
        if in_z and not self._has_only_seeds:
            raise InputError("--space z: a projected latent has no z")
        noise = self.only(self.items[:1])._subjects().noise
        noise = [x[0] if x is not None and x.ndim == 3 else x for x in noise]

        def styles(z: np.ndarray) -> np.ndarray:
            w = model.truncate(model.map(z), options.truncation, options.truncation_layers)
            return self._edited(w)

        stops = model.latents(self.items) if in_z else self._styles()  # type: ignore[arg-type]
        legs = figures.journey(stops, options.frames, in_z)
        batches = (
            batch for leg in legs for batch in model.stream(styles(leg) if in_z else leg, noise)
        )
        return (frame for batch in batches for frame in batch)

    def _mixing(self) -> np.ndarray:
        half, named = len(self.items) // 2, self.options.mix_seeds
        rows, donors = (
            (self.items, parse_seeds(named)) if named else (self.items[:half], self.items[half:])
        )
        if not rows:
            raise InputError("--figure mixing: needs two seeds, or --mix-seeds")
        self._check_room((3 * len(rows) + 1) * (len(donors) + 1))
        return figures.mixing(self.only(rows)._subjects(), self.only(donors)._subjects())

    @property
    def _has_only_seeds(self) -> bool:
        return not any(isinstance(item, Latent) for item in self.items)

    def _subjects(self) -> Subjects:
        model, ws = self.model, self._styles()
        if self.options.noise == "none":
            return Subjects(model, ws, [None] * model.layers)
        if self.options.noise == "fixed" and self._has_only_seeds:
            return Subjects(model, ws, model.fixed_noise)
        each = zip(*map(self._noise, self.items), strict=True)
        return Subjects(model, ws, [np.stack(maps) for maps in each])  # type: ignore[misc]

    def _styles(self) -> np.ndarray:
        """A latent is a picture that was asked for, so it is not truncated."""
        model, options = self.model, self.options
        seeds = [item for item in self.items if not isinstance(item, Latent)]
        drawn = iter(
            model.styles_of(seeds, options.truncation, options.truncation_layers) if seeds else ()
        )
        ws = [
            model.spread(x.w[None])[0] if isinstance(x, Latent) else next(drawn) for x in self.items
        ]
        return self._edited(np.stack(ws))

    def _edited(self, ws: Any) -> np.ndarray:
        attribute, amount = self.options.edit, self.options.amount
        return np.asarray(self.model.edit(ws, attribute, amount) if attribute else ws)

    def _noise(self, item: Item) -> Sequence[Any]:
        if isinstance(item, Latent):
            return item.noise
        if self.options.noise == "fixed":
            return self.model.fixed_noise
        return [maps[0] for maps in self.model.noise_for(item)]

    def _check_room(self, pictures: int) -> None:
        if pictures * self.model.size**2 > _MOST_PIXELS_IN_MEMORY:
            raise InputError(f"--seeds: {pictures:,} pictures are too many at once; use a folder")
