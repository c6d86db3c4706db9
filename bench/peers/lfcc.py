"""The LFCC front end as ONNX, so that the peers too go from waveform to logit in one call."""

from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from engine import Array

SAMPLES, HOP, WINDOW, FFT, BINS, BANDS, FRAMES = 63840, 160, 320, 1024, 256, 20, 400

# Two ways from `emphasised` to `power`. Exporters write the first; the second is often faster.
SPECTRA = {
    "STFT": """
        padded = Pad(emphasised, stft_pads)
        signal = Unsqueeze(padded, two)
        whole = STFT(signal, hop, long_window, fft)
        spectrum = Slice(whole, zero, bins, two)
        squares = Mul(spectrum, spectrum)
        power = ReduceSum<keepdims = 0>(squares, three)""",
    "matrix DFT": """
        padded = Pad(emphasised, hop_pads)
        halves = Reshape(padded, halves_shape)
        heads = Slice(halves, zero, minus_one, one)
        tails = Slice(halves, one, end, one)
        frames = Concat<axis = 2>(heads, tails)
        re = MatMul(frames, cosines)
        im = MatMul(frames, sines)
        re2 = Mul(re, re)
        im2 = Mul(im, im)
        power = Add(re2, im2)""",
}

GRAPH = """
    <ir_version: 8, opset_import: ["": 17]>
    lfcc (float[1, {samples}] waveform) => (float[1, {frames}, {width}] features) {{
        delayed = Pad(waveform, delay_pads)
        earlier = Slice(delayed, zero, minus_one, one)
        echo = Mul(earlier, emphasis)
        emphasised = Sub(waveform, echo)
        {spectrum}
        bands = MatMul(power, filters)
        floored = Add(bands, epsilon)
        logs = Log(floored)
        c = MatMul(logs, dct)
        c_next = Gather<axis = 1>(c, next)
        c_previous = Gather<axis = 1>(c, previous)
        d = Sub(c_next, c_previous)
        d_next = Gather<axis = 1>(d, next)
        d_previous = Gather<axis = 1>(d, previous)
        dd = Sub(d_next, d_previous)
        features = Concat<axis = 2>(c, d, dd)
    }}"""


def real_constants() -> dict[str, Array]:
    window = np.hamming(WINDOW + 1)[:-1]
    k, j = np.arange(BINS), np.arange(BANDS)
    angles = 2 * np.pi * np.outer(np.arange(WINDOW), k) / FFT
    triangles = np.maximum(0, 85 - abs(7 * k[:, None] - 85 * (j + 1))) / 85
    # A first band holds the frame's energy, which becomes coefficient 0.
    dct = np.zeros((1 + BANDS, BANDS))
    dct[0, 0] = 1
    dct[1:, 1:] = np.sqrt(0.1) * np.cos(np.pi * np.outer(2 * j + 1, j[1:]) / (2 * BANDS))
    return {
        "emphasis": np.array(0.97),
        "epsilon": np.array(2.0**-23),
        "long_window": np.pad(window, (0, FFT - WINDOW)),
        "cosines": window[:, None] * np.cos(angles),
        "sines": window[:, None] * np.sin(angles),
        "filters": np.column_stack([np.full(BINS, 1 / FFT), triangles]),
        "dct": dct / np.log(10),
    }


def whole_constants() -> dict[str, int | list[int]]:
    return {
        "minus_one": [-1],
        "zero": [0],
        "one": [1],
        "two": [2],
        "three": [3],
        "end": [FRAMES + 1],
        "bins": [BINS],
        "hop": HOP,
        "fft": FFT,
        "delay_pads": [0, 1, 0, 0],
        "hop_pads": [0, HOP, 0, HOP],
        "stft_pads": [0, HOP, 0, HOP + FFT - WINDOW],
        "halves_shape": [1, FRAMES + 1, HOP],
        "next": [*range(1, FRAMES), FRAMES - 1],
        "previous": [0, *range(FRAMES - 1)],
    }


def front_end(spectrum: str) -> onnx.ModelProto:
    text = GRAPH.format(samples=SAMPLES, frames=FRAMES, width=3 * BANDS, spectrum=SPECTRA[spectrum])
    model = onnx.parser.parse_model(text)
    constants = {name: value.astype(np.float32) for name, value in real_constants().items()}
    constants |= {name: np.array(value, np.int64) for name, value in whole_constants().items()}
    used = {name for node in model.graph.node for name in node.input}
    model.graph.initializer.extend(
        numpy_helper.from_array(value, name) for name, value in constants.items() if name in used
    )
    return model


def with_front_end(back_end: Path, spectrum: str, folder: Path) -> Path:
    model = onnx.load(back_end)
    front = front_end(spectrum).graph
    model.graph.CopyFrom(
        onnx.compose.merge_graphs(front, model.graph, [("features", "features")], outputs=["logit"])
    )
    path = folder / f"{back_end.stem} {spectrum}.onnx"
    onnx.save(model, path)
    return path
