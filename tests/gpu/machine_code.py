"""Checks the machine code of every kernel in the CUDA module, for each GPU it is built for."""

import re
import subprocess
import sys
from collections.abc import Iterator

WIDE_CELL = "KernelCell<Float4, int>"
# These take no cells, and make their own wide loads.
ALSO_WIDE = ("AllTimeSteps<", "GatherChannels<Float4>", "<8l>")
STORES_ONLY = "ZeroRows"
# One that all image models lean on. It gives four floats.
SHORT = (f"ApplyAffine<AsItIs, ThenFloor>, {WIDE_CELL}", 80)


def kernels(module: str) -> Iterator[tuple[str, str, list[str]]]:
    """Each one's GPU, name and instructions."""
    listing = subprocess.check_output(["cuobjdump", "--dump-sass", module])
    text = subprocess.check_output(["c++filt"], input=listing).decode()
    text = re.sub(r"tutti::((ops|losses|optim|engine)::)?", "", text)
    for gpu, code in re.findall(r"code for (sm_\w+)(.*?)(?=code for sm_|\Z)", text, re.DOTALL):
        for function in code.split("Function : void gpu::run_on_gpu<")[1:]:
            found = re.findall(r"/\*[0-9a-f]{4,}\*/\s+(?:@\S+\s+)?([A-Z][^;]*?) ?;", function)
            yield gpu, function.split(" >(")[0], [each for each in found if each != "NOP"]


def faults(name: str, code: list[str]) -> Iterator[str]:
    def has(pattern: str) -> bool:
        return any(re.fullmatch(pattern, each) for each in code)

    if has(r"(LDL|STL)\b.*"):
        yield "keeps values in local memory"
    if has(r"(ATOM|RED)\w*\..*\.F(16|32|64)\b.*"):
        yield "adds floats atomically"
    # A small double is flushed by a product with 2^-126, and exact division calls code of its own.
    if has(r"(FADD|FMUL)(?!.*(\.FTZ|1\.17549\d+e-38)).*") and not has(r"CALL.*"):
        yield "keeps denormals"
    if name.endswith(WIDE_CELL) or any(part in name for part in ALSO_WIDE):
        if not has(r"LDG.*\.128.*") and not name.startswith(STORES_ONLY):
            yield "has no 128-bit load"
        if name.endswith(WIDE_CELL) and not has(r"STG.*\.128.*"):
            yield "has no 128-bit store"
    if name == SHORT[0] and len(code) > SHORT[1]:
        yield f"has {len(code)} instructions"


def main() -> None:
    found = list(kernels(sys.argv[1]))
    problems = [
        f"{gpu}: {name} {fault}" for gpu, name, code in found for fault in faults(name, code)
    ]
    lengths = {gpu: len(code) for gpu, name, code in found if name == SHORT[0]}
    if not lengths:
        problems.append(f"{SHORT[0]} is missing")
    wide = sum(name.endswith(WIDE_CELL) for _, name, _ in found)
    print(f"{len(found)} kernels, {wide} of them wide; instructions in {SHORT[0]}: {lengths}")
    sys.exit("\n".join(problems) or None)


if __name__ == "__main__":
    main()
