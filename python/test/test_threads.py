"""Threads, signals and forks. Nothing here depends on how long anything takes."""

import _thread
import contextlib
import faulthandler
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy
from support import DENSE, Case, noise, running_sum

import chimera

SAMPLES = noise(32, 16)
STEP = numpy.full(4, 1 / 64, numpy.float32)
ENDLESS = numpy.broadcast_to(STEP, (30_000_000, 4))


@contextlib.contextmanager
def once_released(action: Callable[[], object]) -> Iterator[None]:
    """Does `action` on another thread, as soon as this one lets go of the interpreter by itself."""
    gate, interval = threading.Event(), sys.getswitchinterval()

    def wait_and_act() -> None:
        gate.wait()
        action()

    thread = threading.Thread(target=wait_and_act)
    sys.setswitchinterval(1000)
    thread.start()
    gate.set()
    try:
        yield
    finally:
        sys.setswitchinterval(interval)
        thread.join()


class Threads(Case):
    def setUp(self) -> None:
        super().setUp()
        faulthandler.dump_traceback_later(300, exit=True)  # a deadlock must not hang the checks
        self.addCleanup(faulthandler.cancel_dump_traceback_later)
        # A shell starts a background job with SIGINT ignored.
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        self.addCleanup(signal.signal, signal.SIGINT, before)

    def test_threads_that_share_a_model_take_turns(self) -> None:
        model, steps = running_sum(), numpy.broadcast_to(STEP, (50, 4))
        with ThreadPoolExecutor(4) as pool:
            sums = list(pool.map(lambda _: model.run(steps)["sum"][:, 0] * 64, range(100)))
        in_order = numpy.concatenate(sorted(sums, key=lambda part: part[0]))
        self.assert_same(in_order, numpy.arange(1, 5001, dtype=numpy.float32))

    def test_threads_compile_side_by_side(self) -> None:
        def compile_for(size: int) -> bytes:
            return chimera.compile(DENSE, calib=SAMPLES * size)

        with ThreadPoolExecutor(4) as pool:
            blobs = list(pool.map(compile_for, range(1, 13)))
        self.assertEqual(blobs, [compile_for(size) for size in range(1, 13)])

    def test_a_run_releases_the_interpreter_and_stops_at_ctrl_c(self) -> None:
        model = running_sum()
        model.run(STEP)
        with (
            self.assertRaises(KeyboardInterrupt),
            once_released(lambda: os.kill(os.getpid(), signal.SIGINT)),
        ):
            model.run(ENDLESS)
        self.assert_same(model.run(STEP)["sum"], 2 * STEP)

    def test_a_signal_handler_cannot_break_into_a_run(self) -> None:
        model = running_sum()
        signal.signal(signal.SIGINT, lambda *_: model.reset())
        with (
            self.assertRaisesRegex(RuntimeError, "in the middle of a run"),
            once_released(_thread.interrupt_main),
        ):
            model.run(ENDLESS)

    def test_compile_releases_the_interpreter_and_stops_at_ctrl_c(self) -> None:
        pipe, output = self.folder / "model.onnx", self.saved("earlier.chm", b"earlier")
        os.mkfifo(pipe)

        def interrupt_and_send_model() -> None:
            with pipe.open("wb") as file:  # waits until the compiler opens it
                _thread.interrupt_main()
                file.write(DENSE)

        threading.Thread(target=interrupt_and_send_model, daemon=True).start()
        with self.assertRaises(KeyboardInterrupt):
            chimera.compile(pipe, calib=SAMPLES, o=output)
        self.assertEqual(output.read_bytes(), b"earlier")
        self.assertEqual(len(list(self.folder.iterdir())), 2)

    def test_after_a_fork(self) -> None:
        blob = chimera.compile(DENSE, calib=SAMPLES)
        plain, threaded = chimera.Model(blob), chimera.Model(blob, threads=2)
        expected = threaded.run(SAMPLES)["y"]
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            child = os.fork()
        if child == 0:
            status = 1
            try:
                self.assert_same(plain.run(SAMPLES)["y"], expected)
                self.assertRaisesRegex(RuntimeError, "fork", threaded.run, SAMPLES)
                del threaded
                status = 0
            finally:
                os._exit(status)
        self.assertEqual(os.waitpid(child, 0)[1], 0)
