"""Compiles ONNX and TFLite models to integer graphs, and runs them with a microcontroller's bits.

blob = chimera.compile("model.onnx", calib=samples)
model = chimera.Model(blob)
outputs = model.run(sample)
"""

from ._call import ChimeraWarning
from ._commands import compile, cost, inspect, validate
from ._model import Model, Tensor
from ._native import VERSION as _VERSION
from ._native import Error

__all__ = ["ChimeraWarning", "Error", "Model", "Tensor", "compile", "cost", "inspect", "validate"]
__version__ = _VERSION

for _public in (ChimeraWarning, Model, Tensor, compile, cost, inspect, validate):
    _public.__module__ = __name__
