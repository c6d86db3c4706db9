"""What the tests share: small ONNX models whose results NumPy can work out, and the program."""

import json
import subprocess
import sysconfig
import tempfile
import unittest
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy
from numpy.typing import ArrayLike, NDArray

import chimera

Array = NDArray[Any]

ROOT = Path(__file__).resolve().parents[2]
CASES = ROOT / "test/cases"
PROGRAM = Path(sysconfig.get_path("scripts")) / "chimera"


def noise(*shape: int, seed: int = 0) -> Array:
    return numpy.random.default_rng(seed).uniform(-1, 1, shape).astype(numpy.float32)


def snr(expected: ArrayLike, found: ArrayLike) -> float:
    signal = numpy.asarray(expected, numpy.float64)
    assert signal.shape == numpy.shape(found), (signal.shape, numpy.shape(found))
    error = numpy.sum((signal - numpy.asarray(found)) ** 2)
    return float(10 * numpy.log10(numpy.sum(signal**2) / error)) if error else numpy.inf


def command(*words: object) -> str:
    done = subprocess.run([PROGRAM, *map(str, words)], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def command_json(*words: object) -> Any:
    return json.loads(command(*words, "--json"))


class Case(unittest.TestCase):
    """Has a folder of its own, and fails on any warning that it does not expect."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(warnings.catch_warnings(action="error"))

    def saved(self, name: str, contents: bytes | Array) -> Path:
        path = self.folder / name
        if isinstance(contents, bytes):
            path.write_bytes(contents)
        else:
            numpy.save(path, contents)
        return path

    def assert_same(self, found: Array, expected: Array) -> None:
        numpy.testing.assert_array_equal(found, expected, strict=True)

    def refuses(self, pattern: str) -> Any:
        return self.assertRaisesRegex(chimera.Error, pattern)

    def warns(self, pattern: str) -> Any:
        return self.assertWarnsRegex(chimera.ChimeraWarning, pattern)


# ---- ONNX, as protocol buffers. The numbers are those of the fields in onnx.proto. ----


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number: int, *values: int | str | bytes) -> bytes:
    encoded = b""
    for value in values:
        if isinstance(value, int):
            encoded += varint(number << 3) + varint(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            encoded += varint(number << 3 | 2) + varint(len(data)) + data
    return encoded


def value_info(name: str, shape: Sequence[int | str]) -> bytes:
    dims = field(1, *(field(1 if isinstance(dim, int) else 2, dim) for dim in shape))
    return field(1, name) + field(2, field(1, field(1, 1) + field(2, dims)))


def onnx(
    inputs: Mapping[str, Sequence[int | str]], nodes: Sequence[str], **constants: Array
) -> bytes:
    """Each node is as "y = Add a b". The last one's result is the output."""
    graph = b""
    for node in nodes:
        result, _, operator, *operands = node.split()
        graph += field(1, field(1, *operands) + field(2, result) + field(4, operator))
    for name, array in constants.items():
        data = array.astype("<f4").tobytes()
        graph += field(5, field(1, *array.shape) + field(2, 1) + field(8, name) + field(9, data))
    graph += field(11, *(value_info(name, shape) for name, shape in inputs.items()))
    graph += field(12, field(1, nodes[-1].split()[0]))
    return field(1, 8) + field(7, graph) + field(8, field(2, 17))


WEIGHTS = noise(16, 3, seed=1)
DENSE = onnx({"x": [1, 16]}, ["y = MatMul x w"], w=WEIGHTS)
DIFFERENCE = onnx({"a": [1, 4], "b": [1, 4]}, ["y = Sub a b"])
RUNNING_SUM = onnx({"x": [4], "before": [4]}, ["sum = Add x before"])
FILTERS = noise(3, 2, 5, seed=2)
SMOOTHER = onnx({"x": [1, 2, 32]}, ["c = Conv x w", "y = GlobalAveragePool c"], w=FILTERS)


def smoothed(window: Array) -> Array:
    """What SMOOTHER gives for channels by steps."""
    patches = numpy.lib.stride_tricks.sliding_window_view(window, 5, axis=1)
    return numpy.einsum("ctk,fck->ft", patches, FILTERS).mean(axis=1, keepdims=True)


def running_sum() -> chimera.Model:
    ranges = dict.fromkeys(["x", "before", "sum"], (-100, 100))
    return chimera.Model(
        chimera.compile(RUNNING_SUM, ranges=ranges, state={"sum": "before"}, precision="fx32")
    )
