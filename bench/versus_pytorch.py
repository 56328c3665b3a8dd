"""Times tutti and PyTorch on the same work, turn about on the same cores or GPU."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from markdown_table import print_head, print_row
from recipes import DEFAULT_TUTTI, to_toml
from step_cases import CASES, Case, Table

# Without these, glibc hands PyTorch's large tensors back to the kernel at every step, and gives it
# no huge pages.
TUNED_MALLOC = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(1 << 36),
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
}
COLUMNS = ["Work", "tutti, ms", "PyTorch's fastest, ms", "Ratio", "tutti, MiB"]
COLUMNS += ["PyTorch's least, MiB", "Share", "Of the GEMM rate: tutti; PyTorch"]


@dataclass
class Contender:
    name: str
    command: list[str]
    env: dict[str, str] = field(default_factory=dict)
    turns: list[Table] = field(default_factory=list)

    def take_turn(self, limit: float) -> bool:
        env = os.environ | self.env
        try:
            done = subprocess.run(
                self.command, env=env, capture_output=True, text=True, timeout=limit
            )
        except subprocess.TimeoutExpired:
            print(f"  {self.name}: no result within {limit:.0f} s", file=sys.stderr)
            return False
        if done.returncode != 0:
            print(f"  {self.name} failed:\n{done.stderr[-1500:]}", file=sys.stderr)
            return False
        self.turns.append(turn := json.loads(done.stdout))
        print(
            f"  {self.name} ({turn.get('version') or turn['device']}): "
            f"{1000 * turn['seconds_per_step']:.1f} ms, {turn['peak_bytes'] / 2**20:.0f} MiB",
            file=sys.stderr,
        )
        return True

    def seconds(self) -> float:
        return float(statistics.median(turn["seconds_per_step"] for turn in self.turns))

    def peaks(self) -> list[float]:
        return [turn["peak_bytes"] / 2**20 for turn in self.turns]


def contenders(case: Case, args: argparse.Namespace, file: Path) -> list[Contender]:
    """tutti, and then each way of running PyTorch."""
    recipe = case.recipe(args.device)
    file.write_text(to_toml(recipe))
    on_cpu = args.device == "cpu"
    cores = case.cores if on_cpu else 1
    chosen = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    pin = ["taskset", "-c", chosen] if on_cpu else []
    both = ["--device", args.device, "--steps", str(args.steps or case.steps)]
    tutti = [*pin, str(args.tutti), "bench", str(file), *both, "--json", "--replicas", str(cores)]
    twin = [*pin, sys.executable, str(Path(__file__).with_name("time_pytorch.py"))]
    twin += [json.dumps(recipe), *both]
    threaded = [*twin, "--threads", str(cores)]
    found = [Contender("tutti", tutti if "model" in recipe else [*tutti, "--loss-only"])]
    found.append(Contender("eager", threaded, TUNED_MALLOC))
    if args.compile:
        found.append(Contender("torch.compile", [*threaded, "--compile"], TUNED_MALLOC))
    if on_cpu:
        found.append(Contender("eager, plain malloc", threaded))
    if cores > 1:
        found.append(Contender("DDP", [*twin, "--processes", str(cores)], TUNED_MALLOC))
    return found


def row_of(case: Case, tutti: Contender, rivals: list[Contender], profile: Table) -> list[str]:
    fastest = min(rivals, key=Contender.seconds)
    peak, least = max(tutti.peaks()), min(min(rival.peaks()) for rival in rivals)
    rate = profile["gemm_flops_per_second"] * profile["replicas"]
    shares = [profile["flops_per_step"] / each.seconds() / rate for each in (tutti, fastest)]
    return [
        case.title,
        f"{1000 * tutti.seconds():.1f}",
        f"{1000 * fastest.seconds():.1f}, {fastest.name}",
        f"{fastest.seconds() / tutti.seconds():.2f}",
        f"{peak:.0f}",
        f"{least:.0f}",
        f"{peak / least:.0%}",
        f"{shares[0]:.0%}; {shares[1]:.0%} of {rate / 1e9:.0f} GFLOP/s" if shares[0] else "",
    ]


def compare(case: Case, args: argparse.Namespace, file: Path) -> bool:
    """Prints the case's row, and returns whether every contender ran."""
    print(case.title, file=sys.stderr)
    tutti, *rivals = everyone = contenders(case, args, file)
    first = [each for each in everyone if each.take_turn(args.limit)]
    rivals = [rival for rival in rivals if rival in first]
    profiled = Contender("tutti, profiled", [*tutti.command, "--profile"])
    if tutti not in first or not rivals or not profiled.take_turn(args.limit):
        print_row(case.title, "failed")
        return False
    # A way that is far behind after its first turn gets no more.
    close = 1.4 * min(rival.seconds() for rival in rivals)
    later = [tutti, *(rival for rival in rivals if rival.seconds() <= close)]
    ran = [each.take_turn(args.limit) for _ in range(args.rounds - 1) for each in later]
    print_row(*row_of(case, tutti, rivals, profiled.turns[0]))
    return first == everyone and all(ran)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "cases", nargs="*", help="loss, small, full, unet, resnet; on a GPU also shards, tf32"
    )
    parser.add_argument("--device", choices=list(CASES), default="cpu")
    parser.add_argument("--tutti", type=Path, default=DEFAULT_TUTTI)
    parser.add_argument("--rounds", type=int, default=3, help="turns that each contender gets")
    parser.add_argument("--steps", type=int, help="timed steps in a turn (default: 5 to 40)")
    parser.add_argument("--limit", type=float, default=900, help="seconds allowed for a turn")
    parser.add_argument(
        "--compile",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="try torch.compile, which takes minutes to start",
    )
    args = parser.parse_args()
    cases = CASES[args.device]
    if unknown := set(args.cases) - set(cases):
        parser.error(f"no case {', '.join(sorted(unknown))} on {args.device}")

    print_head(*COLUMNS)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "recipe.toml"
        complete = [compare(cases[name], args, file) for name in args.cases or cases]
    sys.exit(0 if all(complete) else 1)


if __name__ == "__main__":
    main()
