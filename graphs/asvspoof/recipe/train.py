"""Distil a trained back end into new weights: train.py TEACHER.onnx CLIP_FOLDER CHECKPOINT.

The student starts from random weights and hears only the train and dev splits of ASVspoof 2019 LA.
"""

import random
import sys
from pathlib import Path

import numpy as np
import onnx
import soundfile
import torch
from onnx import numpy_helper
from scipy import signal
from torch import Tensor
from torch.nn import functional

from model import HOP, BackEnd, lfcc

STEPS, BATCH, FRAMES = 6000, 12, 80
SPEEDS = (17, 18, 19, 20, 20, 20, 21, 22, 23)  # twentieths


def read_teacher(path: Path) -> BackEnd:
    graph = onnx.load(path).graph
    values = {item.name: torch.tensor(numpy_helper.to_array(item)) for item in graph.initializer}
    state, layer, depth = {}, -1, 0
    for node in graph.node:
        tensors = [values[name] for name in node.input if name in values]
        if node.op_type == "Conv":
            layer += 1
            state[f"layers.{layer}.conv.weight"], state[f"layers.{layer}.conv.bias"] = tensors
        elif node.op_type == "BatchNormalization":
            state[f"layers.{layer}.norm.running_mean"] = tensors[2]
            state[f"layers.{layer}.norm.running_var"] = tensors[3]
        elif node.op_type == "LSTM":
            names = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
            for name, both in zip(names, (*tensors[:2], *tensors[2].chunk(2, dim=1)), strict=True):
                for suffix, gates in zip(("", "_reverse"), both, strict=True):
                    i, o, f, g = gates.chunk(4)
                    state[f"lstm.{name}_l{depth}{suffix}"] = torch.cat([i, f, g, o])
            depth += 1
        elif node.op_type == "Gemm":
            state["head.weight"], state["head.bias"] = tensors
    teacher = BackEnd()
    teacher.load_state_dict(state)
    return teacher.eval()


def read_clips(folder: Path) -> list[Tensor]:
    clips = [
        soundfile.read(path, dtype="float32")[0] for path in sorted(folder.glob("LA_[TD]_*.flac"))
    ]
    return [torch.tensor(signal.resample_poly(x, 20, speed)) for x in clips for speed in SPEEDS]


def excerpt(clips: list[Tensor], length: int) -> Tensor:
    """A random piece of a clip, louder or softer, at times tilted in spectrum or noisy."""
    clip = random.choice(clips)
    x = clip[(random.randrange(len(clip)) + torch.arange(length)) % len(clip)]
    if random.random() < 0.3:
        x = x + random.uniform(-0.5, 0.5) * x.roll(random.randint(1, 4))
    if random.random() < 0.15:
        x = x + 10 ** random.uniform(-4.5, -3) * torch.randn(length)
    return (x * np.exp(random.gauss(0, 0.3))).clamp(-1, 1)


def main(teacher_path: Path, folder: Path, checkpoint: Path) -> None:
    random.seed(0)
    torch.manual_seed(0)
    torch.set_num_threads(1)
    teacher, clips, student = read_teacher(teacher_path), read_clips(folder), BackEnd()
    for model in teacher, student:
        model.to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(student.parameters(), weight_decay=0.01, fused=True)
    rate = torch.optim.lr_scheduler.OneCycleLR(optimizer, 6e-3, STEPS, pct_start=0.05)
    for step in range(1, STEPS + 1):
        # Small batches make batch statistics noisy: finish on fixed ones.
        if step == STEPS * 3 // 4:
            student.layers.eval()
        features = lfcc(torch.stack([excerpt(clips, (FRAMES - 1) * HOP) for _ in range(BATCH)]))
        with torch.no_grad():
            wanted = teacher.stages(features)
            wanted.append(teacher.head(wanted[-1]))
        got = student.stages(features)
        got.append(student.head(got[-1]))
        losses = torch.stack(
            [functional.mse_loss(a, b) / b.var() for a, b in zip(got, wanted, strict=True)]
        )
        optimizer.zero_grad()
        losses.sum().backward()
        torch.nn.utils.clip_grad_norm_(student.parameters(), 2.0)
        optimizer.step()
        rate.step()
        if step % 100 == 0:
            print(f"step {step} of {STEPS}:", *(f"{loss:.2f}" for loss in losses), flush=True)
            torch.save(student.state_dict(), checkpoint)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]))
