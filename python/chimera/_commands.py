"""The commands of the chimera program as functions."""

import csv
import io
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy
from numpy.typing import ArrayLike

from ._call import Bytes, Call, Data, File, PathLike, Samples, as_numbers
from ._model import Model
from ._options import with_keywords


def add_graph(call: Call, graph: File | Model) -> None:
    call.add_operands(call.graph("graph", graph.blob if isinstance(graph, Model) else graph))


def ranges_file(ranges: Mapping[str, ArrayLike]) -> bytes:
    lists = {name: as_numbers(pair, f"ranges[{name!r}]").tolist() for name, pair in ranges.items()}
    return json.dumps(lists).encode()


def truth_file(call: Call, truth: Data | Sequence[str]) -> str:
    if isinstance(truth, str | os.PathLike) or numpy.asarray(truth).dtype.kind not in "UO":
        return call.data("truth", truth)
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(
        [["label"], *numpy.asarray(truth).reshape(-1, 1)]
    )
    return call.hold("truth", text.getvalue().encode())


@with_keywords
def compile(
    model: File,
    *,
    calib: Samples | None = None,
    ranges: File | Mapping[str, ArrayLike] | None = None,
    o: PathLike | None = None,
    verbose: bool = False,
    **options: object,
) -> bytes:
    """Compiles an ONNX or TFLite model, given as a path or as bytes, and returns the blob.

    A float model needs `calib`: typical inputs as an array, a file, a list of either, or a dict
    with those of each input. `verbose` prints what the command prints, such as the blob's SNR.
    A blob that is not faithful to its model gives a ChimeraWarning.
    """
    call = Call("compile")
    call.add_operands(call.graph("model", model))
    # As on the command line, the output's name is also that of any C that is emitted.
    stem = Path(model).stem if isinstance(model, str | os.PathLike) else "model"
    output = f"{stem}.chm" if o is None else os.fsdecode(o)
    if isinstance(ranges, Mapping):
        ranges = ranges_file(ranges)
    call.add_options(
        {
            "o": output,
            "calib": None if calib is None else call.samples("calib", calib),
            "ranges": None if ranges is None else call.file("ranges", ranges),
            **options,
        }
    )
    printed, blob = call.run(output if o is None else "")
    if verbose or options.get("print_ranges"):
        print(printed.decode(errors="replace"), end="")
    return blob if o is None else Path(output).read_bytes()


@with_keywords
def validate(
    graph: File | Model,
    model: File,
    samples: Samples,
    *,
    truth: Data | Sequence[str] | None = None,
    **options: object,
) -> dict[str, Any]:
    """Compares a graph with the float model that it came from, layer by layer.

    `samples` are as `calib` is for compile. `truth` is a file, or each sample's class as a number
    or a label. The result has the keys of `chimera validate --json`.
    """
    call = Call("validate", "--json")
    add_graph(call, graph)
    call.add_operands(call.file("model", model), *call.samples("samples", samples))
    call.add_options({"truth": None if truth is None else truth_file(call, truth), **options})
    return json.loads(call.run()[0])


def inspect(graph: File | Model, **options: object) -> dict[str, Any]:
    """A graph's inputs, outputs, nodes and memory, with the keys of `chimera inspect --json`."""
    call = Call("inspect", "--json")
    add_graph(call, graph)
    call.add_options(options)
    return json.loads(call.run()[0])


@with_keywords
def cost(graph: File | Model, **options: object) -> dict[str, Any]:
    """Estimates cycles, memory and traffic on an array of processing elements.

    `graph` may also be an ONNX or TFLite model. The result has the keys of `chimera cost --json`.
    """
    call = Call("cost", "--json")
    if isinstance(graph, Bytes) and bytes(graph[:4]) != b"CHMB":
        call.add_operands(call.hold("model", graph, ".onnx"))  # ONNX is known only by its name
    else:
        add_graph(call, graph)
    call.add_options(options)
    return json.loads(call.run()[0])
