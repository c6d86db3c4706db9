"""Export both ONNX files and the ranges: export.py MYO_ARMBAND_DATASET CHECKPOINT OUT_FOLDER."""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from numpy.typing import NDArray
from onnxruntime import quantization

from model import CHANNELS, SAMPLES, WaveFormer
from recordings import read_rounds, split

CALIBRATION_WINDOWS = 48
INT8_IN_ATTENTION = ("/attn/qkv/", "/attn/proj/", "/attn/MatMul_1")


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, windows: NDArray[np.float32]) -> None:
        self.feeds = iter([{"input": window[None]} for window in windows])

    def get_next(self) -> dict[str, NDArray[np.float32]] | None:
        return next(self.feeds, None)


def calibration_windows(dataset: Path) -> NDArray[np.float32]:
    windows, _ = read_rounds(split(dataset, "train"))
    return windows[np.random.default_rng(0).permutation(len(windows))[:CALIBRATION_WINDOWS]]


def export_float(checkpoint: Path, path: Path) -> None:
    model = WaveFormer().eval()
    model.load_state_dict(torch.load(checkpoint))
    example = (torch.zeros(1, 1, CHANNELS, SAMPLES),)
    names = {"input_names": ["input"], "output_names": ["logits"]}
    torch.onnx.export(model, example, path, opset_version=17, dynamo=False, **names)
    quantization.quant_pre_process(path, path)


def quantize(source: Path, target: Path, windows: NDArray[np.float32]) -> None:
    """Symmetric per-tensor int8, leaving RoPE, Q.K and softmax in float."""
    names = [node.name for node in onnx.load(source).graph.node]
    quantization.quantize_static(
        source,
        target,
        Calibration(windows),
        quant_format=quantization.QuantFormat.QOperator,
        op_types_to_quantize=[
            "Conv",
            "Gemm",
            "MatMul",
            "Add",
            "Mul",
            "Concat",
            "Reshape",
            "Transpose",
        ],
        nodes_to_exclude=[
            n for n in names if "/attn/" in n and not any(k in n for k in INT8_IN_ATTENTION)
        ],
        extra_options={"ActivationSymmetric": True, "WeightSymmetric": True},
    )


def write_ranges(source: Path, target: Path, windows: NDArray[np.float32]) -> None:
    """Record the smallest and largest value of every float tensor."""
    model = onnx.load(source)
    del model.graph.output[:]
    model.graph.output.extend(
        onnx.ValueInfoProto(name=name) for node in model.graph.node for name in node.output
    )
    session = onnxruntime.InferenceSession(model.SerializeToString())
    names = ["input", *(output.name for output in model.graph.output)]
    ranges: dict[str, list[float]] = {}
    for window in windows:
        for name, value in zip(
            names, [window, *session.run(None, {"input": window[None]})], strict=True
        ):
            if value.dtype == np.float32:
                low, high = ranges.get(name, [np.inf, -np.inf])
                ranges[name] = [min(low, float(value.min())), max(high, float(value.max()))]
    target.write_text(json.dumps(ranges, indent=1) + "\n")


def main(dataset: Path, checkpoint: Path, out: Path) -> None:
    windows = calibration_windows(dataset)
    export_float(checkpoint, out / "waveformer_fp32.onnx")
    quantize(out / "waveformer_fp32.onnx", out / "waveformer_int8.onnx", windows)
    write_ranges(out / "waveformer_int8.onnx", out / "waveformer_int8.tranges", windows)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]))
