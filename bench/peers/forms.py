"""The forms in which ONNX Runtime's quantiser can put a float model."""

import logging
from pathlib import Path

from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType

from engine import Array

WEIGHTED = ["Conv", "Gemm"]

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


class Feeds:
    def __init__(self, name: str, samples: Array) -> None:
        self.feeds = iter([{name: sample} for sample in samples])

    def get_next(self) -> dict[str, Array] | None:
        return next(self.feeds, None)


def quantised_forms(model: Path, name: str, samples: Array, folder: Path) -> dict[str, Path]:
    """`samples`, of the input called `name`, calibrate the static forms."""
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
            Feeds(name, samples),
            quant_format=layout,
            activation_type=activations,
            reduce_range=narrow,
            op_types_to_quantize=ops,
        )
    return paths
