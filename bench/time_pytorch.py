"""Times a step of the PyTorch twin, and prints what `tutti bench --json` would."""

import argparse
import json
import os
import resource
import statistics
import tempfile
import time
from collections.abc import Callable

import torch
from torch import Tensor, distributed, nn
from torch.nn import functional

import torch_images
from torch_adversarial import Discriminators, make_adversarial_step
from torch_templates import ENHANCER_TWINS
from torch_twin import Loss, Table, make_loss, make_optimizer, make_step

WARM_UP_STEPS = 3


def bce_and_dice(logits: Tensor, mask: Tensor) -> Tensor:
    p = logits.sigmoid()
    dice = (2 * (p * mask).sum() + 1) / ((p + mask).sum() + 1)
    return functional.binary_cross_entropy_with_logits(logits, mask) + 1 - dice


def make_parts(
    recipe: Table, batch: int, device: str
) -> tuple[nn.Module | None, Loss, list[Tensor]]:
    """The model, the loss, and a generated input and target."""
    data = recipe["data"]
    if recipe["task"] == "enhance":
        clean = 0.4 * torch.rand(batch, 1, round(data["sample_rate"] * data["segment_seconds"]))
        pair = [clean + 0.2 * torch.rand_like(clean) - 0.3, clean - 0.2]
        table = recipe.get("model")
        model = ENHANCER_TWINS[table["type"]](table) if table else None
        return model, make_loss(recipe["loss"], device), pair
    shape, classes = [data["channels"], *data["size"]], data.get("classes", 1)
    images = torch.rand(batch, *shape).to(memory_format=torch.channels_last)
    net = torch_images.make_model(recipe["model"], shape, classes)
    net = net.to(memory_format=torch.channels_last)
    if recipe["task"] == "classify":
        return net, functional.cross_entropy, [images, torch.randint(classes, [batch])]
    return net, bce_and_dice, [images, torch.rand(batch, 1, *data["size"]).round()]


def make_work(args: argparse.Namespace) -> Callable[[], object]:
    """Without a model in the recipe, the loss alone, forward and backward."""
    recipe, device = args.recipe, args.device
    model, loss, pair = make_parts(recipe, recipe["train"]["batch_size"] // args.processes, device)
    pair = [each.pin_memory() for each in pair] if device == "cuda" else pair
    loss = torch.compile(loss) if args.compile else loss

    def loss_alone(noisy: Tensor, clean: Tensor) -> Tensor:
        estimate = noisy.detach().requires_grad_()
        return torch.autograd.grad(loss(estimate, clean), estimate)[0]

    step: Callable[[Tensor, Tensor], object] = loss_alone
    if model is not None and "adversarial" in recipe["loss"]:
        nets = [model.to(device), Discriminators(recipe["loss"]["adversarial"]).to(device)]
        if args.compile:
            torch._functorch.config.donated_buffer = False  # the graph is gone through twice
            nets = [torch.compile(net) for net in nets]
        step = make_adversarial_step(nets[0], loss, nets[1], recipe, fused=True)
    elif model is not None:
        model = model.to(device)
        optimizer = make_optimizer(model, recipe["optimizer"], fused=True)
        if args.processes > 1:
            model = nn.parallel.DistributedDataParallel(model, gradient_as_bucket_view=True)
        step = make_step(torch.compile(model) if args.compile else model, loss, optimizer, None)
    # Like tutti, it copies each batch to the GPU.
    return lambda: step(*(each.to(device, non_blocking=True) for each in pair))


def set_gpu_switches(args: argparse.Namespace) -> None:
    """PyTorch's defaults stay unless asked: TF32 in cuDNN, fp32 in other products, no trials."""
    if args.tuned:
        torch.backends.cudnn.benchmark = True
    if args.recipe["train"].get("precision") == "fp32":
        torch.backends.cudnn.allow_tf32 = False
    elif args.tuned:
        torch.backends.cuda.matmul.allow_tf32 = True


def time_steps(rank: int, args: argparse.Namespace, meeting: str) -> None:
    on_gpu = args.device == "cuda"
    torch.set_flush_denormal(True)
    torch.set_num_threads(args.threads)
    if on_gpu:
        set_gpu_switches(args)
    if args.processes > 1:
        os.environ["GLOO_SOCKET_IFNAME"] = "lo"
        distributed.init_process_group("gloo", meeting, rank=rank, world_size=args.processes)
    work = make_work(args)

    seconds = []
    for step in range(WARM_UP_STEPS + args.steps):
        if on_gpu and step == WARM_UP_STEPS:
            torch.cuda.reset_peak_memory_stats()  # forgets the workspaces of cuDNN's trials
        start = time.perf_counter()
        work()
        if on_gpu:
            torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    resident = torch.tensor(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024)
    if args.processes > 1:
        distributed.all_reduce(resident)
        distributed.destroy_process_group()
    result = {
        "seconds_per_step": statistics.median(seconds[WARM_UP_STEPS:]),
        "peak_bytes": torch.cuda.max_memory_allocated() if on_gpu else resident.item(),
        "version": torch.__version__,
    }
    if rank == 0:
        print(json.dumps(result))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", type=json.loads, help="a recipe's tables, as JSON")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=1, help="in each process")
    parser.add_argument("--processes", type=int, default=1, help="more than one use DDP")
    parser.add_argument("--steps", type=int, default=10)
    parser.add_argument("--compile", action="store_true")
    parser.add_argument(
        "--tuned", action="store_true", help="on a GPU: cudnn.benchmark, and TF32 in all products"
    )
    args = parser.parse_args()
    if args.processes == 1:
        time_steps(0, args, "")
        return
    with tempfile.TemporaryDirectory() as folder:
        meeting = f"file://{folder}/meeting"
        torch.multiprocessing.start_processes(
            time_steps, (args, meeting), args.processes, start_method="fork"
        )


if __name__ == "__main__":
    main()
