"""The PyTorch twin of [loss.adversarial], and of a step in which both sides learn."""

import subprocess
import tempfile
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, distributed, nn
from torch.nn import functional
from torch.nn.utils import parametrizations, parametrize

from torch_enhancers import stft
from torch_twin import Loss, Table, make_optimizer, own_name

Terms = dict[str, Tensor]


def features_of(layers: nn.Module, x: Tensor) -> list[Tensor]:
    *hidden, last = layers.children()
    features = []
    for layer in hidden:
        x = functional.leaky_relu(layer(x), 0.1)
        features.append(x)
    return [*features, last(x)]


def normalised(*layers: nn.Module) -> nn.Module:
    return nn.ModuleList(map(parametrizations.weight_norm, layers))


def period_layers(channels: list[int]) -> nn.Module:
    strided = [nn.Conv1d(a, b, 5, 3, 2) for a, b in pairwise([1, *channels])]
    top = channels[-1]
    return normalised(*strided, nn.Conv1d(top, top, 5, 1, 2), nn.Conv1d(top, 1, 3, 1, 1))


def spectrogram_layers(width: int) -> nn.Module:
    halving = [nn.Conv2d(width, width, (3, 9), (1, 2), (1, 4)) for _ in range(3)]
    ends = [nn.Conv2d(width, outputs, 3, 1, 1) for outputs in (width, 1)]
    layers = [nn.Conv2d(1, width, (3, 9), 1, (1, 4)), *halving, *ends]
    return normalised(*(each.to(memory_format=torch.channels_last) for each in layers))


class Discriminators(nn.Module):
    """Takes an estimate and its reference, each [batch, 1, time], and gives the logged terms."""

    def __init__(self, table: Table) -> None:
        super().__init__()
        self.hinge = table.get("objective") == "hinge"
        self.lengths = table.get("periods", [2, 3, 5, 7, 11])
        self.sizes = table.get("fft_sizes", [1024, 2048, 512])
        self.hops = table.get("hop_sizes", [size // 4 for size in self.sizes])
        channels = table.get("period_channels", [32, 128, 512, 1024])
        self.periods = nn.ModuleList(period_layers(channels) for _ in self.lengths)
        width = table.get("spectrogram_channels", 32)
        self.spectrograms = nn.ModuleList(spectrogram_layers(width) for _ in self.sizes)

    def judge(self, x: Tensor) -> list[list[Tensor]]:
        found = []
        for period, layers in zip(self.lengths, self.periods, strict=True):
            padded = functional.pad(x, (0, -x.shape[-1] % period), "reflect")
            columns = padded.view(len(x), -1, period).mT.flatten(0, 1)
            found.append(features_of(layers, columns.unsqueeze(1)))
        for size, hop, layers in zip(self.sizes, self.hops, self.spectrograms, strict=True):
            window = torch.hann_window(size, dtype=x.dtype, device=x.device)
            power = torch.view_as_real(stft(x[:, 0], window, hop)).square().sum(-1)
            picture = ((power + 1e-7) ** 0.15).mT.unsqueeze(-1).contiguous().permute(0, 3, 1, 2)
            found.append(features_of(layers, picture))
        return found

    def penalty(self, scores: Tensor, real: bool) -> Tensor:
        if self.hinge:
            return (1 - scores if real else 1 + scores).relu().mean()
        return (scores - 1 if real else scores).square().mean()

    def forward(self, estimate: Tensor, reference: Tensor) -> Terms:
        rows = []
        for fake, real in zip(self.judge(estimate), self.judge(reference), strict=True):
            gaps = [functional.l1_loss(a, b.detach()) for a, b in zip(fake, real, strict=True)]
            rows.append(
                {
                    "generator": self.penalty(fake[-1], True),
                    "feature_matching": torch.stack(gaps).sum(),
                    "discriminator": self.penalty(real[-1], True) + self.penalty(fake[-1], False),
                    "real_score": real[-1].mean(),
                    "fake_score": fake[-1].mean(),
                }
            )
        return {name: torch.stack([row[name] for row in rows]).mean() for name in rows[0]}

    def start_as_in(self, tutti: Path, recipe: Path, *changes: str) -> None:
        """Takes the weights that tutti draws for that recipe, from a step that changes nothing."""
        still = ["train.steps=1", "loss.adversarial.optimizer={type='sgd', lr=0}", *changes]
        with tempfile.TemporaryDirectory() as run:
            flags = [f"--out={run}", *(f"--set={each}" for each in still)]
            subprocess.run([tutti, "train", recipe, *flags], check=True, capture_output=True)
            saved = load_file(next(Path(run, "checkpoints").iterdir()))
        names = {key: f"tutti.discriminator.{own_name(key)}" for key in self.state_dict()}
        self.load_state_dict({key: saved[name] for key, name in names.items()})


def average_gradients(parameters: list[nn.Parameter]) -> None:
    """Between processes. DistributedDataParallel cannot take two backward passes of one forward."""
    gradients = [each.grad for each in parameters if each.grad is not None]
    flat = nn.utils.parameters_to_vector([each.contiguous() for each in gradients])
    distributed.all_reduce(flat)
    nn.utils.vector_to_parameters(flat / distributed.get_world_size(), gradients)


def make_adversarial_step(
    model: nn.Module, loss: Loss, judges: nn.Module, recipe: Table, **extra: bool
) -> Callable[[Tensor, Tensor], Terms]:
    """As in tutti, both sides share one forward pass, and have a backward pass each."""
    table = recipe["loss"]["adversarial"]
    keys = [recipe["optimizer"], table.get("optimizer", recipe["optimizer"])]
    nets = [model, judges]
    optimizers = [make_optimizer(net, own, **extra) for net, own in zip(nets, keys, strict=True)]
    taken = 0

    def step(noisy: Tensor, clean: Tensor) -> Terms:
        nonlocal taken
        taken += 1
        estimate = model(noisy)
        terms: Terms = {}
        objectives = [loss(estimate, clean)]
        if taken >= table.get("after", 0):
            with parametrize.cached():
                terms = judges(estimate, clean)
            matching = table.get("feature_matching", 2) * terms["feature_matching"]
            added = table.get("weight", 1) * (terms["generator"] + matching)
            objectives = [objectives[0] + added, terms["discriminator"]]
        for i, objective in enumerate(objectives):
            parameters = list(nets[i].parameters())
            optimizers[i].zero_grad()
            objective.backward(inputs=parameters, retain_graph=i + 1 < len(objectives))
            if distributed.is_initialized():
                average_gradients(parameters)
            if "clip_norm" in keys[i]:
                nn.utils.clip_grad_norm_(parameters, keys[i]["clip_norm"])
        for optimizer in optimizers[: len(objectives)]:
            optimizer.step()
        logged = {f"adversarial.{name}": value for name, value in terms.items()}
        return {name: value.detach() for name, value in ({"loss": objectives[0]} | logged).items()}

    return step
