"""weight_bits.py CHIMERA REFERENCE_DATA: prints the table of bits in docs/fitting.md."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

MODELS = [
    "mlperf_resnet8_f32/model.tflite",
    "mlperf_vww_f32/model.tflite",
    "tum_kws_f32/model.onnx",
]
BITS = [8, 6, 5, 4, 3, 2]


def output_of(*words: object) -> str:
    """Hides the warnings, which the fewest bits are bound to draw."""
    done = subprocess.run(
        [str(word) for word in words], capture_output=True, text=True, check=False
    )
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def classes(chimera: Path, graph: Path, samples: Path) -> list[int]:
    results = json.loads(output_of(chimera, "run", graph, samples, "--json"))
    scores = [next(iter(result["outputs"].values())) for result in results]
    return [row.index(max(row)) for row in scores]


def column(chimera: Path, model: Path, blob: Path) -> list[str]:
    """For each width, the blob's bytes and how often it picks the float model's class."""
    calibration, samples = model.with_name("calib_0.npy"), model.with_name("input_0.npy")
    wanted = classes(chimera, model, samples)
    cells = []
    for bits in BITS:
        flags = ["--precision", "int8"] if bits == 8 else ["--weight-bits", str(bits)]
        flags += ["--tune", "cortex-m4"]
        output_of(chimera, "compile", model, "--calib", calibration, *flags, "-o", blob)
        same = sum(a == b for a, b in zip(wanted, classes(chimera, blob, samples), strict=True))
        cells.append(f"{blob.stat().st_size:,} | {same}")
    return cells


def main(chimera: Path, data: Path) -> None:
    with TemporaryDirectory() as work:
        columns = [column(chimera, data / "zoo" / name, Path(work, "blob.chm")) for name in MODELS]
    for row in zip(map(str, BITS), *columns, strict=True):
        print("|", " | ".join(row), "|")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
