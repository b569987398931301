"""The sides of `paper` AdaIN and WCT, and of `fast` against MicroAST.

A task is "adain", "wct", "training" (of AdaIN) or "fast". The first three include the style's
encoding.
"""

import importlib
import sys
from pathlib import Path
from typing import Any

import numpy as np

from experiments.benchmark.workers.racer import (
    Racer,
    on_device,
    pytorch_call,
    pytorch_device,
    pytorch_function,
    pytorch_layout,
    race,
)


class TorchSide(Racer):
    def start(self, images: np.ndarray) -> Any:
        import safetensors.numpy
        import torch

        from experiments.peers import pytorch_any_style as peer

        layout, device = pytorch_layout(self.name), pytorch_device()
        content, style = (
            torch.from_numpy(x).permute(0, 3, 1, 2).contiguous(memory_format=layout).to(device)
            for x in (images, np.load(self.folder / "style.npy"))
        )
        if self.task == "fast":
            return _microast(self.folder / "microast", style, content, self)
        network = peer.Wct() if self.task == "wct" else peer.Adain()
        for name, part in network.files().items():
            state = {key: value.numpy() for key, value in part.state_dict().items()}
            safetensors.numpy.save_file(state, self.folder / f"{self.name}.{name}.safetensors")
        if self.task != "training":
            return pytorch_call(self, network, content, style)
        network = network.to(device, memory_format=layout)
        loss_of = pytorch_function(self.name, network.loss)
        optimizer = torch.optim.Adam(network.decoder.parameters(), 1e-4)

        def step() -> float:
            optimizer.zero_grad()
            (loss := loss_of(content, style)).backward()
            optimizer.step()
            return loss.item()

        return step

    def as_array(self, result: Any) -> np.ndarray:
        if self.task == "training":
            return np.asarray(result)
        return result.permute(0, 2, 3, 1).float().numpy(force=True)


def _microast(checkout: Path, style: Any, content: Any, side: Racer) -> Any:
    """The authors' own classes and weights, with the style encoded beforehand."""
    import torch

    sys.path.insert(0, str(checkout))
    theirs = importlib.import_module("net_microAST")

    def loaded(name: str, network: Any) -> Any:
        file = checkout / f"models/{name}_iter_160000.pth.tar"
        network.load_state_dict(torch.load(file, "cpu", weights_only=True))
        return network.requires_grad_(False).to(style.device)

    features = loaded("style_encoder", theirs.Encoder())(style)
    signals = loaded("modulator", theirs.Modulator())(features)

    class Painter(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.encoder = loaded("content_encoder", theirs.Encoder())
            self.decoder = loaded("decoder", theirs.Decoder())

        def forward(self, x: Any) -> Any:
            return self.decoder(self.encoder(x), features, *signals, 1.0)

    return pytorch_call(side, Painter(), content)


class NstjaxSide(Racer):
    def start(self, images: np.ndarray) -> Any:
        import nstjax

        style = np.load(self.folder / "style.npy")
        if self.task != "training":
            images, style = on_device(images), on_device(style)
        if self.task == "fast":
            model = nstjax.load("fast")
            code = model.encode_style(style[0])
            return lambda: model(images, code).block_until_ready()
        files, weights = (
            sorted(self.folder.glob("eager.*.safetensors")),
            self.folder / f"model-{self.name}",
        )
        model = nstjax.import_model(files, weights, overwrite=True)
        if self.task != "training":
            return lambda: model(images, model.encode_style(style[0])).block_until_ready()

        from experiments.benchmark.workers.training_step import training_step

        plan, options = nstjax.make_plan("adain", style[0], preset="paper", weights=weights)
        return training_step(plan, options, images, style)


if __name__ == "__main__":
    race(NstjaxSide, TorchSide)
