"""Write a synthetic window for each gesture, as noise: examples.py OUT_FOLDER."""

import sys
from pathlib import Path

import numpy as np

from model import CHANNELS, SAMPLES

# Median strength of each electrode in the training set, in sensor counts rms.
STRENGTHS = {
    "hand_relax": (1, 2, 2, 3, 2, 1, 1, 1),
    "hand_close": (13, 8, 15, 10, 8, 16, 10, 13),
    "wrist_flexion": (7, 11, 6, 6, 13, 15, 18, 14),
    "wrist_extension": (25, 52, 32, 9, 5, 4, 4, 8),
    "ulnar_deviation": (30, 29, 7, 4, 4, 5, 17, 16),
    "radial_deviation": (7, 23, 21, 9, 12, 9, 3, 4),
}
# The armband's signal leans towards high frequencies and rests one count below zero.
TILT, OFFSET = 0.3, -1


def main(out: Path) -> None:
    random = np.random.default_rng(0)
    header = ",".join(f"emg{channel + 1}" for channel in range(CHANNELS))
    for gesture, strength in STRENGTHS.items():
        white = random.normal(0, strength, (SAMPLES + 1, CHANNELS))
        counts = (white[1:] - TILT * white[:-1] + OFFSET).round().clip(-128, 127)
        np.savetxt(
            out / f"{gesture}.csv", counts / 128 + 0.0, "%.3f", ",", header=header, comments=""
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
