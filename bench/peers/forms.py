"""The forms in which ONNX Runtime's quantiser can put a float model."""

import logging
from pathlib import Path

import onnx
import onnxruntime
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType

from engine import Array

WEIGHTED = ["Conv", "Gemm"]
PER_CHANNEL_OPSET = 13

# 7-bit weights keep the products of AVX2 from saturating.
DYNAMIC = {
    "dynamic int8": (QuantType.QInt8, False),
    "dynamic uint8": (QuantType.QUInt8, False),
    "dynamic 7-bit": (QuantType.QInt8, True),
}
STATIC = {
    "QOperator int8": (QuantFormat.QOperator, QuantType.QInt8, False, WEIGHTED),
    "QOperator uint8": (QuantFormat.QOperator, QuantType.QUInt8, False, WEIGHTED),
    "QOperator uint8 7-bit": (QuantFormat.QOperator, QuantType.QUInt8, True, WEIGHTED),
    "QDQ int8": (QuantFormat.QDQ, QuantType.QInt8, False, WEIGHTED),
    "QDQ uint8": (QuantFormat.QDQ, QuantType.QUInt8, False, WEIGHTED),
    "QDQ uint8 7-bit": (QuantFormat.QDQ, QuantType.QUInt8, True, WEIGHTED),
    "QDQ uint8 all ops": (QuantFormat.QDQ, QuantType.QUInt8, False, None),
}
USUAL_STATIC = {
    "QDQ": (False, [*WEIGHTED, "MatMul"]),
    "QDQ all ops": (False, None),
    "QDQ all ops 7-bit": (True, None),
}


class Feeds:
    def __init__(self, model: Path, samples: list[Array]) -> None:
        graph = onnx.load(model).graph
        weights = {tensor.name for tensor in graph.initializer}
        names = [source.name for source in graph.input if source.name not in weights]
        self.feeds = (dict(zip(names, one, strict=True)) for one in zip(*samples, strict=True))

    def get_next(self) -> dict[str, Array] | None:
        return next(self.feeds, None)


def quantised_forms(model: Path, samples: Array, folder: Path) -> dict[str, Path]:
    """`samples`, of the model's one input, calibrate the static forms."""
    logging.getLogger().setLevel(logging.ERROR)
    paths = {form: folder / f"{model.stem} {form}.onnx" for form in (*DYNAMIC, *STATIC)}
    for form, (weights, narrow) in DYNAMIC.items():
        quantization.quantize_dynamic(
            model, paths[form], ["MatMul", "LSTM"], weight_type=weights, reduce_range=narrow
        )
    for form, (layout, activations, narrow, ops) in STATIC.items():
        quantization.quantize_static(
            model,
            paths[form],
            Feeds(model, [samples]),
            quant_format=layout,
            activation_type=activations,
            reduce_range=narrow,
            op_types_to_quantize=ops,
        )
    return paths


def prepare(model: Path, path: Path) -> None:
    """Folds constants and batch norms, in an opset that has a scale for each filter."""
    source = onnx.load(model)
    if max(entry.version for entry in source.opset_import if not entry.domain) < PER_CHANNEL_OPSET:
        source = onnx.version_converter.convert_version(source, PER_CHANNEL_OPSET)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(path)
    onnxruntime.InferenceSession(source.SerializeToString(), options, ["CPUExecutionProvider"])


def usual_forms(model: Path, samples: list[Array], folder: Path) -> dict[str, Path]:
    """The few forms that large models are given, with a scale for each filter."""
    logging.getLogger().setLevel(logging.ERROR)
    folder.mkdir(exist_ok=True)
    prepared = folder / "prepared.onnx"
    prepare(model, prepared)
    paths = {form: folder / f"{form}.onnx" for form in ("dynamic int8", *USUAL_STATIC)}
    quantization.quantize_dynamic(
        prepared, paths["dynamic int8"], ["MatMul", "LSTM"], per_channel=True
    )
    for form, (narrow, ops) in USUAL_STATIC.items():
        quantization.quantize_static(
            prepared,
            paths[form],
            Feeds(prepared, samples),
            activation_type=QuantType.QUInt8,
            per_channel=True,
            reduce_range=narrow,
            op_types_to_quantize=ops,
        )
    return paths
