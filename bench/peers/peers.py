"""ONNX Runtime, OpenVINO and LiteRT, each called by its cheapest route: buffers bound once."""

import os
import sys
from pathlib import Path
from typing import Any, Self

# Two of the peers report usage to their makers unless told otherwise before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import flatbuffers
import numpy as np
import onnx
import onnxruntime
import openvino
from ai_edge_litert import interpreter, schema_py_generated

from engine import Array, Engine, Settings

PACKAGES = ("onnxruntime", "openvino", "ai-edge-litert")

onnxruntime.set_default_logger_severity(3)


def idle_onnx(settings: Settings) -> Path:
    path = settings.scratch / "idle.onnx"
    text = '<ir_version: 8, opset_import: ["": 17]> idle (float[1] x) => (float[1] y) {y = Abs(x)}'
    onnx.save(onnx.parser.parse_model(text), path)
    return path


class OnnxRuntime(Engine):
    name = "ONNX Runtime"
    optimisation = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL

    def __init__(self, model: Path, settings: Settings) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = settings.threads
        # Between runs, its threads must leave the cores to the next engine.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.graph_optimization_level = self.optimisation
        self.session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self.binding = self.session.io_binding()
        self.binding.bind_output(self.session.get_outputs()[0].name)

    @classmethod
    def idle(cls, settings: Settings) -> Self:
        engine = cls(idle_onnx(settings), settings)
        engine.feed(np.zeros(1, np.float32))
        return engine

    def feed(self, *sample: Array) -> None:
        self.inputs = [np.ascontiguousarray(values) for values in sample]  # bound, so kept alive
        for source, values in zip(self.session.get_inputs(), self.inputs, strict=True):
            self.binding.bind_cpu_input(source.name, values)

    def run(self) -> None:
        self.session.run_with_iobinding(self.binding)

    def result(self) -> Array:
        return np.asarray(self.binding.copy_outputs_to_cpu()[0])


class PlainOnnxRuntime(OnnxRuntime):
    """Runs a QDQ model in float, so it shows what that form ought to give."""

    optimisation = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL


class OpenVino(Engine):
    name = "OpenVINO"
    precision = "f32"

    def __init__(self, model: Path, settings: Settings) -> None:
        config = {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_NUM_THREADS": settings.threads,
            "INFERENCE_PRECISION_HINT": self.precision,
            "ENABLE_CPU_PINNING": False,
        }
        self.request = openvino.Core().compile_model(model, "CPU", config).create_infer_request()

    @classmethod
    def idle(cls, settings: Settings) -> Self:
        return cls(idle_onnx(settings), settings)

    def feed(self, *sample: Array) -> None:
        for index, values in enumerate(sample):
            self.request.get_input_tensor(index).data[...] = values

    def run(self) -> None:
        self.request.infer(share_outputs=True)

    def result(self) -> Array:
        return np.asarray(self.request.get_output_tensor(0).data)


class OpenVinoBf16(OpenVino):
    name = "OpenVINO bf16"
    precision = "bf16"


class LiteRt(Engine):
    """XNNPACK is its default delegate."""

    name = "LiteRT"

    def __init__(self, model: Path, settings: Settings) -> None:
        self.interpreter = interpreter.Interpreter(str(model), num_threads=settings.threads)
        self.interpreter.allocate_tensors()

    @classmethod
    def idle(cls, settings: Settings) -> Self:
        schema: Any = schema_py_generated
        graph = schema.SubGraphT(tensors=[schema.TensorT(shape=[1])], inputs=[0], outputs=[0])
        model = schema.ModelT(version=3, subgraphs=[graph], buffers=[schema.BufferT()])
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
        path = settings.scratch / "idle.tflite"
        path.write_bytes(builder.Output())
        return cls(path, settings)

    def feed(self, *sample: Array) -> None:
        for source, values in zip(self.interpreter.get_input_details(), sample, strict=True):
            self.interpreter.set_tensor(source["index"], values)

    def run(self) -> None:
        self.interpreter.invoke()

    def result(self) -> Array:
        index = self.interpreter.get_output_details()[0]["index"]
        return np.asarray(self.interpreter.get_tensor(index))


def peers_for(model: Path) -> list[type[Engine]]:
    if model.suffix == ".tflite":
        return [LiteRt]
    has_bf16 = "BF16" in openvino.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    return [OnnxRuntime, OpenVino, *([OpenVinoBf16] if has_bf16 else [])]
