"""Times tutti_audio's STFT loss and auraloss's from PyTorch, turn about, and compares them."""

import argparse
import os
import statistics
import sys
import time

import torch
from auraloss.freq import MultiResolutionSTFTLoss

from markdown_table import print_head, print_row
from tutti_audio.torch import STFTLoss
from versus_pytorch import TUNED_MALLOC


def step(
    loss: torch.nn.Module, estimate: torch.Tensor, reference: torch.Tensor
) -> tuple[float, torch.Tensor]:
    estimate = estimate.detach().requires_grad_()
    value = loss(estimate, reference)
    value.backward()
    return value.item(), estimate.grad


def turn(loss: torch.nn.Module, estimate: torch.Tensor, reference: torch.Tensor) -> float:
    """The seconds for a step, over half a second or more."""
    start, steps = time.perf_counter(), 0
    while (spent := time.perf_counter() - start) < 0.5:
        step(loss, estimate, reference)
        steps += 1
    return spent / steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    # The allocator reads its settings as a process starts. They speed up auraloss.
    if not TUNED_MALLOC.items() <= os.environ.items():
        os.execve(sys.executable, [sys.executable, *sys.argv], os.environ | TUNED_MALLOC)

    torch.set_num_threads(args.threads)
    torch.manual_seed(0)
    losses = STFTLoss(convergence=1, log_magnitude=1, eps=1e-8), MultiResolutionSTFTLoss()
    print_head(
        "Batch at 16 kHz",
        "tutti, ms",
        "auraloss, ms",
        "Ratio",
        "Error of the value: tutti; auraloss",
        "Of the gradient",
    )
    for examples, seconds in ((16, 4), (8, 1), (1, 4)):
        reference = 0.1 * torch.randn(examples, 1, 16000 * seconds, device=args.device)
        estimate = reference + 0.05 * torch.randn_like(reference)
        exact, slope = step(losses[1], estimate.double(), reference.double())
        results = [step(loss, estimate, reference) for loss in losses]
        turns = [[turn(loss, estimate, reference) for loss in losses] for _ in range(args.rounds)]
        ours, theirs = (statistics.median(times) for times in zip(*turns, strict=True))
        print_row(
            f"{examples} x {seconds} s",
            f"{1000 * ours:.1f}",
            f"{1000 * theirs:.1f}",
            f"{theirs / ours:.1f}",
            "; ".join(f"{abs(value / exact - 1):.0e}" for value, _ in results),
            "; ".join(f"{(got - slope).norm() / slope.norm():.0e}" for _, got in results),
        )


if __name__ == "__main__":
    main()
