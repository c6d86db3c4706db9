"""The models that are compared, with their inputs and expected outputs."""

import wave
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import onnx

import lfcc
from engine import Array, Settings
from forms import quantised_forms
from peers import PlainOnnxRuntime

GRAPHS = Path(__file__).parents[2] / "graphs"
MLPERF_TINY = ("kws", "vww", "resnet8", "ad")
MAX_SAMPLES = 8

Arguments = list[str | Path]


@dataclass(frozen=True)
class Case:
    forms: dict[str, Path]
    blobs: dict[str, Arguments]  # for `chimera compile`; the first is the one charted
    samples: list[Array]  # for each input
    expected: Array
    tolerance: float  # the rms error past which a peer's answers count as wrong
    every_form: bool = False  # is in the final, and not just each peer's fastest


def rms(values: Array) -> float:
    return float(np.sqrt(np.mean(np.square(values, dtype=np.float64))))


def onnx_case(
    forms: dict[str, Path], blobs: dict[str, Arguments], samples: Array, settings: Settings
) -> Case:
    """Tolerates three times the error that 7-bit weights have when computed exactly."""

    def outputs(prefix: str) -> Array:
        path = next(path for form, path in forms.items() if form.startswith(prefix))
        return PlainOnnxRuntime(path, settings).outputs(samples)

    expected = outputs("float")
    return Case(forms, blobs, [samples], expected, 3 * rms(outputs("QDQ uint8 7-bit") - expected))


def waveformer(settings: Settings) -> Case:
    folder = GRAPHS / "waveformer"
    examples = sorted(folder.glob("examples/*.csv"))
    windows = [np.loadtxt(path, np.float32, delimiter=",", skiprows=1).T for path in examples]
    samples = np.stack(windows)[:, None, None]
    source, int8 = folder / "waveformer_fp32.onnx", folder / "waveformer_int8.onnx"
    forms = {"float": source, "shipped int8": int8}
    forms |= quantised_forms(source, samples, settings.scratch)
    blobs: dict[str, Arguments] = {
        "shipped": [int8, "--ranges", int8.with_suffix(".tranges")],
        "float, --min-snr 42": [source, "--calib", folder / "examples", "--min-snr", "42"],
    }
    return onnx_case(forms, blobs, samples, settings)


def voice_samples(path: Path) -> Array:
    """One clip, from several starting points and at several levels."""
    with wave.open(str(path)) as clip:
        pcm = np.frombuffer(clip.readframes(clip.getnframes()), "<i2")
    clips = [np.roll(pcm, 5000 * i) // (1 + i) for i in range(MAX_SAMPLES)]
    return np.float32(2**-15) * np.stack([np.resize(x, (1, lfcc.SAMPLES)) for x in clips])


def asvspoof(settings: Settings) -> Case:
    source = GRAPHS / "asvspoof/asvspoof_backend.onnx"
    samples = voice_samples(GRAPHS / "asvspoof/examples/synthetic_voice.wav")
    front_end = settings.scratch / "lfcc.onnx"
    onnx.save(lfcc.front_end("STFT"), front_end)
    features = PlainOnnxRuntime(front_end, settings).outputs(samples).astype(np.float32)
    features = features.reshape(len(samples), 1, lfcc.FRAMES, -1)
    back_ends = {"float": source} | quantised_forms(source, features, settings.scratch)
    forms = {
        f"{form}, {spectrum}": lfcc.with_front_end(path, spectrum, settings.scratch)
        for form, path in back_ends.items()
        for spectrum in lfcc.SPECTRA
    }
    options = ["--frontend", "lfcc", "--output", "logit", "--ranges"]
    arguments: Arguments = [source, *options, source.with_suffix(".tranges")]
    return onnx_case(forms, {"shipped": arguments}, samples, settings)


def tflite_case(folder: Path, _: Settings) -> Case:
    """Expected outputs are those of TFLite's reference kernels, and no error disqualifies."""
    model = folder / "model.tflite"
    samples = np.load(folder / "input_0.npy")[:MAX_SAMPLES]
    expected = np.load(folder / "output_0.npy")[:MAX_SAMPLES].reshape(len(samples), -1)
    return Case({"int8": model}, {"int8": [model]}, [samples], expected, np.inf)


def available(reference_data: Path | None) -> dict[str, Callable[[Settings], Case]]:
    cases: dict[str, Callable[[Settings], Case]] = {"waveformer": waveformer, "asvspoof": asvspoof}
    if reference_data:
        for name in MLPERF_TINY:
            cases[f"mlperf_{name}"] = partial(
                tflite_case, reference_data / f"zoo/mlperf_{name}_int8"
            )
    return cases
