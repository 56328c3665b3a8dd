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
    """tutti, PyTorch in eager mode, and then each other way of running PyTorch."""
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
    if args.quick:
        return found
    if not on_cpu:
        threaded = [*threaded, "--tuned"]
        found.append(Contender("tuned", threaded, TUNED_MALLOC))
    if args.compile:
        found.append(Contender("torch.compile", [*threaded, "--compile"], TUNED_MALLOC))
    if on_cpu:
        found.append(Contender("eager, plain malloc", threaded))
    if cores > 1:
        found.append(Contender("DDP", [*twin, "--processes", str(cores)], TUNED_MALLOC))
    return found


def beside_target(ratio: float, target: float | None) -> str:
    return f"{target:g}, {'met' if ratio >= target else 'missed'}" if target else ""


def default_cells(case: Case, tutti: Contender, default: Contender) -> list[str]:
    """The targets are set against PyTorch's defaults, and not against its fastest way."""
    if not default.turns:
        return ["failed", "", ""]
    ratio = default.seconds() / tutti.seconds()
    return [f"{1000 * default.seconds():.2f}", f"{ratio:.2f}", beside_target(ratio, case.target)]


def row_of(
    case: Case, everyone: list[Contender], profile: Table | None, args: argparse.Namespace
) -> list[str]:
    tutti, *rivals = (each for each in everyone if each.turns)
    on_gpu = args.device == "cuda"
    digits = 2 if on_gpu else 1
    fastest = min(rivals, key=Contender.seconds)
    peak, least = max(tutti.peaks()), min(min(rival.peaks()) for rival in rivals)
    row = [case.title, f"{1000 * tutti.seconds():.{digits}f}"]
    if on_gpu:
        row += default_cells(case, tutti, everyone[1])
    if not (on_gpu and args.quick):
        row.append(f"{1000 * fastest.seconds():.{digits}f}, {fastest.name}")
        row.append(f"{fastest.seconds() / tutti.seconds():.2f}")
    row += [f"{peak:.0f}", f"{least:.0f}", f"{peak / least:.0%}"]
    if profile:
        rate = profile["gemm_flops_per_second"] * profile["replicas"]
        own, other = (profile["flops_per_step"] / x.seconds() / rate for x in (tutti, fastest))
        row.append(f"{own:.0%}; {other:.0%} of {rate / 1e9:.0f} GFLOP/s" if own else "")
    return row


def columns(args: argparse.Namespace) -> list[str]:
    on_gpu = args.device == "cuda"
    titles = ["Work", "tutti, ms"]
    if on_gpu:
        titles += ["PyTorch at its defaults, ms", "Ratio", "Target"]
    if not (on_gpu and args.quick):
        titles += ["PyTorch's fastest, ms", "Ratio"]
    titles += ["tutti, MiB", "PyTorch's least, MiB", "Share"]
    return titles if args.quick else [*titles, "Of the GEMM rate: tutti; PyTorch"]


def compare(case: Case, args: argparse.Namespace, file: Path) -> bool:
    """Prints the case's row, and returns whether every contender ran."""
    print(case.title, file=sys.stderr)
    tutti, default, *_ = everyone = contenders(case, args, file)
    first = [each for each in everyone if each.take_turn(args.limit)]
    rivals = [each for each in first if each is not tutti]
    profiled = Contender("tutti, profiled", [*tutti.command, "--profile"])
    if tutti not in first or not rivals or not (args.quick or profiled.take_turn(args.limit)):
        print_row(case.title, "failed")
        return False
    # A way that is far behind after its first turn gets no more, unless it has a column of its own.
    close = 1.4 * min(rival.seconds() for rival in rivals)
    kept = default if args.device == "cuda" else None
    later = [tutti, *(rival for rival in rivals if rival is kept or rival.seconds() <= close)]
    ran = [each.take_turn(args.limit) for _ in range(args.rounds - 1) for each in later]
    print_row(*row_of(case, everyone, None if args.quick else profiled.turns[0], args))
    return first == everyone and all(ran)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    known = "; ".join(f"on {device}: {', '.join(cases)}" for device, cases in CASES.items())
    parser.add_argument("cases", nargs="*", help=known)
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
    parser.add_argument(
        "--quick", action="store_true", help="only PyTorch's eager mode, and no GEMM rate"
    )
    args = parser.parse_args()
    cases = CASES[args.device]
    if unknown := set(args.cases) - set(cases):
        parser.error(f"no case {', '.join(sorted(unknown))} on {args.device}")

    print_head(*columns(args))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "recipe.toml"
        complete = [compare(cases[name], args, file) for name in args.cases or cases]
    sys.exit(0 if all(complete) else 1)


if __name__ == "__main__":
    main()
