"""Chunked graphs, against the plain graph on each window and against NumPy."""

import numpy
from support import SMOOTHER, Case, noise, onnx, smoothed, snr

import chimera

CALIBRATION = noise(16, 2, 32)
RECORDING = noise(2, 64, seed=3) / 2 + 0.3


def windows(hop: int) -> list[slice]:
    return [slice(start, start + 32) for start in range(0, 33, hop)]


class Chunks(Case):
    def setUp(self) -> None:
        super().setUp()
        self.plain = chimera.Model(chimera.compile(SMOOTHER, calib=CALIBRATION))
        self.model = chimera.Model(chimera.compile(SMOOTHER, calib=CALIBRATION, chunk=8))
        self.expected = self.plain.run([RECORDING[:, window] for window in windows(8)])["y"]

    def test_chunk_by_chunk(self) -> None:
        self.assertEqual((self.plain.chunk, self.model.chunk), (0, 8))
        results = [self.model.run(chunk) for chunk in numpy.split(RECORDING, 8, axis=1)]
        self.assertEqual(results[:3], [{}, {}, {}])
        found = numpy.concatenate([result["y"] for result in results[3:]])
        self.assert_same(found, self.expected)
        self.assertGreater(snr([smoothed(RECORDING[:, w]) for w in windows(8)], found), 25)

    def test_a_recording_in_parts_and_across_models(self) -> None:
        self.assertEqual(self.model.run(RECORDING[:, :16])["y"].shape, (0, 3, 1))
        self.assert_same(self.model.run(RECORDING[None, :, 16:40])["y"], self.expected[:2])
        other = chimera.Model(self.model.blob)
        other.restore_state(self.model.save_state())
        self.assert_same(other.run(RECORDING[:, 40:])["y"], self.expected[2:])
        self.assert_same(other.run(RECORDING, reset=True)["y"], self.expected)

    def test_a_batch_of_chunks(self) -> None:
        self.assert_same(self.model.run(numpy.split(RECORDING, 8, axis=1))["y"], self.expected)

    def test_chunks_of_one_step(self) -> None:
        model = chimera.Model(chimera.compile(SMOOTHER, calib=CALIBRATION, chunk=1))
        expected = self.plain.run([RECORDING[:, window] for window in windows(1)])["y"]
        self.assertEqual(len(model.run(RECORDING[:, :2])["y"]), 0)
        self.assert_same(model.run(RECORDING[:, 2:])["y"], expected)

    def test_steps_that_make_no_chunk(self) -> None:
        with self.warns("no run covers its last 5 of 61 steps"):
            self.assert_same(self.model.run(RECORDING[:, :61])["y"], self.expected[:4])
        with self.refuses("it has 5 steps, but a run takes 8"):
            self.model.run(RECORDING[:, :5])
        with self.refuses("leave out hop"):
            self.model.run(RECORDING, hop=4)

    def test_a_signal_beside_a_setting(self) -> None:
        source = onnx({"gain": [2, 1], "x": [1, 2, 32]}, ["y = Mul x gain"])
        calib = {"x": CALIBRATION, "gain": noise(16, 2, 1)}
        gain = numpy.array([[0.5], [-0.25]])
        for chunk in [8, 2]:  # the setting has an axis as long as the second
            model = chimera.Model(chimera.compile(source, calib=calib, chunk=chunk))
            found = model.run({"x": RECORDING, "gain": gain})["y"]
            self.assertGreater(snr(RECORDING * gain, numpy.concatenate(found, axis=-1)), 25)
