"""What a call from Python adds to a run: python overhead.py GRAPH.chm...

Beside the least time of Model.run it puts that of chimera_run, from `chimera bench`. The two take
turns, so that both meet the machine's quiet moments.
"""

import json
import subprocess
import sys
import sysconfig
import time
from pathlib import Path
from typing import Any

import numpy
from numpy.typing import NDArray

import chimera

PROGRAM = Path(sysconfig.get_path("scripts")) / "chimera"
ROUNDS = 5
SECONDS = 0.1


def least_in_c(graph: str) -> float:
    words = [str(PROGRAM), "bench", graph, "--seconds", str(SECONDS), "--json"]
    return float(json.loads(subprocess.check_output(words))["min_ms"]) * 1e3


def least_in_python(model: chimera.Model, inputs: dict[str, NDArray[Any]], raw: bool) -> float:
    argument = next(iter(inputs.values())) if len(inputs) == 1 else inputs
    times = []
    end = time.perf_counter() + SECONDS
    while (start := time.perf_counter()) < end:
        model.run(argument, raw=raw)
        times.append(time.perf_counter() - start)
    return min(times) * 1e6


def measure(graph: str) -> str:
    model, random = chimera.Model(graph), numpy.random.default_rng(0)
    real, stored = {}, {}
    for tensor in model.inputs:
        values = random.integers(0, 100, tensor.shape)
        stored[tensor.name] = values.astype(tensor.dtype)
        real[tensor.name] = ((values - tensor.zero_point) * tensor.scale).astype(numpy.float32)
    rounds = [
        (
            least_in_c(graph),
            least_in_python(model, real, False),
            least_in_python(model, stored, True),
        )
        for _ in range(ROUNDS)
    ]
    in_c, with_real, with_raw = numpy.min(rounds, axis=0)
    count = sum(array.size for array in real.values())
    return f"{count:8}{in_c:10.1f}{with_real - in_c:+10.1f}{with_raw - in_c:+10.1f}  {graph}"


def main() -> None:
    print(f"{'Inputs':>8}{'C, us':>10}{'Real':>10}{'Raw':>10}  Graph")
    for graph in sys.argv[1:]:
        print(measure(graph))


if __name__ == "__main__":
    main()
