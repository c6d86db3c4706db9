"""A folder of published models, each compiled with no flag but --calib.

Each has a folder of its own, with model.onnx or model.tflite, calib_K.npy and input_K.npy for input
K, and the float model's output_0.npy. Samples lie along the first axis of each array.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import onnx

from cases import Arguments, Case, rms
from engine import Settings
from forms import usual_forms

LEAST_DB = 10  # of a peer's form, for it to count
QUANTISED = {"QuantizeLinear", "DequantizeLinear", "DynamicQuantizeLinear"}


def model_in(folder: Path) -> Path | None:
    paths = (folder / "model.onnx", folder / "model.tflite")
    return next((path for path in paths if path.exists()), None)


def numbered(folder: Path, stem: str) -> list[Path]:
    return [folder / f"{stem}_{k}.npy" for k in range(len(list(folder.glob(f"{stem}_*.npy"))))]


def is_float_onnx(model: Path) -> bool:
    return model.suffix == ".onnx" and not any(
        node.op_type in QUANTISED for node in onnx.load(model).graph.node
    )


def folder_case(model: Path, min_snr: list[float], settings: Settings) -> Case:
    folder = model.parent
    calibration = numbered(folder, "calib")
    samples = [np.load(path) for path in numbered(folder, "input")]
    expected = np.load(folder / "output_0.npy").reshape(len(samples[0]), -1).astype(np.float64)
    arguments: Arguments = [model, *(word for path in calibration for word in ("--calib", path))]
    blobs = {"default": arguments}
    blobs |= {f"--min-snr {db:g}": [*arguments, "--min-snr", str(db)] for db in min_snr}
    forms = {"as published": model}
    if calibration and is_float_onnx(model):
        seen = [np.load(path) for path in calibration]
        forms = {"float": model} | usual_forms(model, seen, settings.scratch / folder.name)
    tolerance = rms(expected) * 10 ** (-LEAST_DB / 20)
    return Case(forms, blobs, samples, expected, tolerance, every_form=True)


def available(folder: Path, min_snr: list[float]) -> dict[str, Callable[[Settings], Case]]:
    """`folder` may also be one model's own."""
    models = filter(None, map(model_in, [folder.resolve(), *sorted(folder.resolve().iterdir())]))
    return {model.parent.name: partial(folder_case, model, min_snr) for model in models}
