"""How tutti's training step scales: with replicas, shards, sizes, steps and real files."""

import argparse
import copy
import json
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from markdown_table import print_head, print_row
from recipes import DEFAULT_TUTTI, to_toml
from step_cases import CASES, Table

Times = tuple[float, ...]
STEPS = {name: case for name, case in CASES["cpu"].items() if "model" in case.tables}
# Small enough for 10,000 steps.
REDUCED: dict[str, Table] = {
    "loss": {"data.segment_seconds": 0.2, "train.batch_size": 2},
    "small": {"data.segment_seconds": 0.2, "train.batch_size": 2},
    "full": {"data.segment_seconds": 0.2, "train.batch_size": 2, "model.hidden": 8},
    "unet": {"data.size": 32, "train.batch_size": 2, "model.filters": [8, 16, 32]},
    "resnet": {"data.size": 32, "train.batch_size": 4, "model.depth": 18, "optimizer.lr": 1e-5},
}


def changed(recipe: Table, changes: Table) -> Table:
    recipe = copy.deepcopy(recipe)
    for key, value in changes.items():
        table, name = key.split(".")
        recipe[table][name] = value
    return recipe


def ratio(over: Times, under: Times) -> str:
    """The median of the rounds; then that of the fastest turns, which other programs slow least."""
    median = statistics.median(a / b for a, b in zip(over, under, strict=True))
    return f"{median:.2f}; {min(over) / min(under):.2f}"


@dataclass(frozen=True)
class Runner:
    args: argparse.Namespace

    def tutti(self, command: str, recipe: Table, *flags: object) -> Table:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "recipe.toml"
            file.write_text(to_toml(recipe))
            line = [self.args.tutti, command, file, "--device", "cpu", "--json", *flags]
            done = subprocess.run(list(map(str, line)), capture_output=True, text=True)
        if done.returncode != 0:
            raise SystemExit(done.stderr)
        return dict(json.loads(done.stdout))

    def bench(self, recipe: Table, steps: int, replicas: int = 2, *flags: str) -> Table:
        return self.tutti("bench", recipe, "--steps", steps, "--replicas", replicas, *flags)

    def timer(self, recipe: Table, steps: int, replicas: int = 2) -> Callable[[], float]:
        return lambda: self.bench(recipe, steps, replicas)["seconds_per_step"]

    def turns(self, *timers: Callable[[], float]) -> list[Times]:
        """Each one's times, from rounds in which all take a turn."""
        rounds = [[each() for each in timers] for _ in range(self.args.rounds)]
        return list(zip(*rounds, strict=True))

    def chosen(self, names: Table) -> list[str]:
        return [name for name in names if name in (self.args.cases or names)]


def replicas(run: Runner) -> None:
    def strangers(recipe: Table, steps: int) -> Callable[[], float]:
        """Two processes with half the batch each, which never meet: what the machine allows."""
        half = {"train.shards": 1, "train.batch_size": recipe["train"]["batch_size"] // 2}
        timer = run.timer(changed(recipe, half), steps, 1)

        def both() -> float:
            with ThreadPoolExecutor(2) as pool:
                return max(pool.map(lambda _: timer(), range(2)))

        return both

    print_head("Work", "Two replicas over one", "Two unrelated processes", "Four shards over two")
    for name in run.chosen(STEPS):
        recipe, steps = STEPS[name].recipe(), STEPS[name].steps // 2
        four = run.timer(changed(recipe, {"train.shards": 4}), steps)
        two, one, apart, more = run.turns(
            run.timer(recipe, steps), run.timer(recipe, steps, 1), strangers(recipe, steps), four
        )
        print_row(STEPS[name].title, ratio(one, two), ratio(one, apart), ratio(more, two))


def growth(run: Runner) -> None:
    print_head("Work", "Ten times the", "Time at 3 and 10 times", "MiB at 1, 3 and 10 times")
    for name in run.chosen(STEPS):
        recipe = STEPS[name].recipe()
        for key in ("train.batch_size", "data.segment_seconds"):
            table, leaf = key.split(".")
            if leaf not in recipe[table]:
                continue
            sized = [changed(recipe, {key: n * recipe[table][leaf]}) for n in (1, 3, 10)]
            first, *more = runs = [run.bench(each, STEPS[name].steps // 2) for each in sized]
            times = (each["seconds_per_step"] / first["seconds_per_step"] for each in more)
            peaks = ", ".join(f"{each['peak_bytes'] / 2**20:.0f}" for each in runs)
            print_row(STEPS[name].title, key, ", ".join(f"{t:.1f}" for t in times), peaks)


def flat(run: Runner) -> None:
    print_head("Reduced work", "MiB after 100 steps", "After 10,000")
    for name in run.chosen(REDUCED):
        case = CASES["cpu"][name]
        recipe = changed(case.recipe(), REDUCED[name])
        flags = [] if "model" in recipe else ["--loss-only"]
        runs = (run.bench(recipe, steps, case.cores, *flags) for steps in (100, 10_000))
        print_row(name, *(f"{each['peak_bytes'] / 2**20:.1f}" for each in runs))


def files(run: Runner) -> None:
    if not (run.args.speech and run.args.noise and run.args.rooms):
        raise SystemExit("`files` needs --speech, --noise and --rooms")
    source = {"clean": str(run.args.speech.resolve()), "noise": str(run.args.noise.resolve())}
    rooms = {"type": "reverb", "responses": str(run.args.rooms.resolve())}
    source_with_changes = {**source, "augment": [rooms, {"type": "gain"}, {"type": "clip"}]}

    def trainer(recipe: Table, steps: int, cache_mb: int) -> Callable[[], float]:
        # The third of four rows of the log is timed, which leaves out the start and the saving.
        length = {"train.steps": 4 * steps, "train.log_every": steps}
        data = {"data.train": source_with_changes, "data.cache_mb": cache_mb}
        recipe = changed(recipe, length | data | {"train.validate_every": 4 * steps})

        def train() -> float:
            with tempfile.TemporaryDirectory() as out:
                run.tutti("train", recipe, "--out", out, "--replicas", 2)
                rows = (Path(out) / "metrics.jsonl").read_text().splitlines()
            return float(1 / json.loads(rows[2])["time.steps_per_second"])

        return train

    print_head("Work", "Training's speed over bench's", "Without the cache of decoded audio")
    for name in run.chosen({"small": 0, "full": 0}):
        recipe, steps = STEPS[name].recipe(), STEPS[name].steps
        both = (trainer(recipe, steps, cache_mb) for cache_mb in (1024, 0))
        bench, *trainings = run.turns(run.timer(recipe, steps), *both)
        print_row(STEPS[name].title, *(ratio(bench, each) for each in trainings))


def main() -> None:
    parts = {part.__name__: part for part in (replicas, growth, flat, files)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=list(parts))
    parser.add_argument("--cases", nargs="+", choices=list(CASES["cpu"]), help="default: all")
    parser.add_argument("--tutti", type=Path, default=DEFAULT_TUTTI)
    parser.add_argument("--rounds", type=int, default=5)
    for name in ("speech", "noise", "rooms"):
        parser.add_argument(f"--{name}", type=Path, help="a folder of audio, for `files`")
    args = parser.parse_args()
    for name in args.parts:
        parts[name](Runner(args))


if __name__ == "__main__":
    main()
