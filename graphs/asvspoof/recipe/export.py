"""Export the back end and its tensor ranges: export.py CHECKPOINT CLIP_FOLDER OUT_FOLDER."""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import soundfile
import torch
from numpy.typing import NDArray
from onnxruntime import quantization

from model import SAMPLES, BackEnd, lfcc


def read_features(path: Path) -> NDArray[np.float32]:
    clip, _ = soundfile.read(path, dtype="float32")
    return lfcc(torch.tensor(clip[np.arange(SAMPLES) % len(clip)])[None]).numpy()


def export_back_end(checkpoint: Path, path: Path) -> None:
    model = BackEnd().eval()
    model.load_state_dict(torch.load(checkpoint))
    example = (lfcc(torch.zeros(1, SAMPLES)),)
    names = {"input_names": ["features"], "output_names": ["score", "logit"]}
    torch.onnx.export(model, example, path, opset_version=17, dynamo=False, **names)
    quantization.quant_pre_process(path, path)


def write_ranges(source: Path, target: Path, clips: list[Path]) -> None:
    """Record the smallest and largest value of every float tensor."""
    model = onnx.load(source)
    del model.graph.output[:]
    model.graph.output.extend(
        onnx.ValueInfoProto(name=name) for node in model.graph.node for name in node.output
    )
    session = onnxruntime.InferenceSession(model.SerializeToString())
    names = ["features", *(output.name for output in model.graph.output)]
    ranges: dict[str, list[float]] = {}
    for features in map(read_features, clips):
        for name, value in zip(
            names, [features, *session.run(None, {"features": features})], strict=True
        ):
            if value.dtype == np.float32:
                low, high = ranges.get(name, [np.inf, -np.inf])
                ranges[name] = [min(low, float(value.min())), max(high, float(value.max()))]
    target.write_text(json.dumps(ranges, indent=1) + "\n")


def main(checkpoint: Path, folder: Path, out: Path) -> None:
    export_back_end(checkpoint, out / "asvspoof_backend.onnx")
    clips = sorted(folder.glob("LA_T_*.flac"))
    write_ranges(out / "asvspoof_backend.onnx", out / "asvspoof_backend.tranges", clips)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]))
