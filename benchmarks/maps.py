"""How true the frame and the map are, and what they cost: python benchmarks/maps.py PART [CAPTURE]

probes     CAPTURE/probes.json, as the file is and rotated at random
truth      against CAPTURE/truth: with poses, without, rotated, and scaled by 0.2
generated  against the truth of generated scenes, as they are and rotated without their poses
cost       seconds and memory of a first and a cached start, with --copies of every gaussian
"""

import argparse
import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from splat_sim.capture import load_gaussians, save_ply
from splat_sim.capture.files import locate
from splat_sim.generate import write_capture

sys.path.append(str(Path(__file__).parents[1] / "test"))
from support.places import against_truth, fit, joined, similarity, wrong_probes

START = """
import re, sys, time
began = time.perf_counter()
from splat_sim.capture.scene import prepare
prepare(sys.argv[1])
peak_kb = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
print(f"{time.perf_counter() - began:.2f} s, {peak_kb / 1e6:.2f} GB")
"""


def show(name: str, figures: dict[str, float]) -> None:
    print(f"{name:24}", *(f"{key} {value:.3f}" for key, value in figures.items()), flush=True)


def probes(args: argparse.Namespace, scratch: Path) -> None:
    gaussians = load_gaussians(locate(args.capture).splat)
    for seed in (None, *range(args.count)):
        wrong = wrong_probes(fit(gaussians, move=similarity(seed)), args.capture / "probes.json")
        print(f"rotation {seed}: {wrong} wrong", flush=True)


def truth(args: argparse.Namespace, scratch: Path) -> None:
    files = locate(args.capture)
    gaussians, cameras = load_gaussians(files.splat), files.cameras()
    runs = {
        "with poses": (cameras, None),
        "without": ((), None),
        "scaled, with poses": (cameras, similarity(scale=0.2)),
        "scaled, without": ((), similarity(scale=0.2)),
        **{f"rotation {seed}, without": ((), similarity(seed)) for seed in range(args.count)},
    }
    for name, run in runs.items():
        show(name, against_truth(fit(gaussians, *run), args.capture / "truth", args.blind))


def generated(args: argparse.Namespace, scratch: Path) -> None:
    for seed in range(args.count):
        folder = scratch / str(seed)
        scene = write_capture(folder, seed)
        show(f"seed {seed}", against_truth(fit(scene.gaussians, scene.cameras), folder / "truth"))
        turned = fit(scene.gaussians, move=similarity(seed, shift=(0.013, 0.021, 0.034)))
        show(f"seed {seed}, rotated", against_truth(turned, folder / "truth"))


def cost(args: argparse.Namespace, scratch: Path) -> None:
    capture = args.capture
    if args.copies > 1:
        # Smaller gaussians within each of the old, as a denser training would give.
        one, rng = load_gaussians(locate(capture).splat), np.random.default_rng(0)
        spread = np.median(one.scales, axis=1, keepdims=True) / 4
        parts = [
            replace(
                one,
                means=one.means + spread * rng.standard_normal(one.means.shape, np.float32),
                scales=one.scales / np.float32(args.copies**0.5),
            )
            for _ in range(args.copies)
        ]
        capture = scratch / "dense.ply"
        dense = joined(*parts)
        terms = max((args.degree + 1) ** 2 - dense.sh.shape[1], 0)
        save_ply(capture, replace(dense, sh=np.pad(dense.sh, ((0, 0), (0, terms), (0, 0)))))
    environment = os.environ | {"SPLAT_SIM_CACHE": str(scratch)}
    for name in ("first", "cached"):
        print(name, end=": ", flush=True)
        subprocess.run([sys.executable, "-c", START, capture], env=environment, check=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (probes, truth, generated, cost)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("part", choices=parts)
    parser.add_argument("capture", nargs="?", type=Path)
    parser.add_argument("--count", type=int, default=20, help="rotations or seeds")
    parser.add_argument("--copies", type=int, default=1)
    parser.add_argument("--degree", type=int, default=0, help="of the copies' harmonics, at least")
    parser.add_argument(
        "--blind",
        type=float,
        nargs=2,
        default=(-np.inf, -np.inf),
        metavar=("X", "Y"),
        help="leave out what lies below both, in the truth's frame",
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        parts[arguments.part](arguments, Path(folder))
