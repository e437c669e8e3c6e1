"""Accuracy, speed and memory of `panokit level` on video. Needs ffmpeg, and the train and video extras.

python benchmarks/video.py MANIFEST [--split test] [--only accuracy speed memory]        Linux and macOS
"""

import argparse
import copy
import math
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import cv2
import numpy as np

import panokit
from panokit.cli.demo import SAMPLE
from panokit.evaluation.collection import read_collection
from panokit.sphere.resample import turn
from panokit.sphere.rotations import angle_between, rotation_angles, rotation_matrix
from panokit.video.encoder import settings

RATE = 30
SHAKE = 30  # degrees
BUILT = ("indoor", "street")


def shake(count, seed):
    """Camera poses: a slow sway, the steps of a walk and a tremble, tilted by SHAKE at most."""
    random, times = np.random.default_rng(seed), np.arange(count)[:, None] / RATE
    angles = random.normal(0, 0.03, (count, 3)) + random.uniform(-0.5, 0.5, 3)
    for hertz, size in ((0.3, 1), (0.9, 0.5), (2, 0.25)):
        angles += size * np.sin(math.tau * (hertz * random.uniform(0.7, 1.3, 3) * times + random.random(3)))
    angles *= SHAKE / np.hypot(*angles.T[1:]).max()
    return np.array([rotation_matrix(*row) for row in angles])


def write_clip(path, pictures, poses, width=None, grain=2):
    """Each level picture as the camera with that pose sees it, with a sensor's grain."""
    cv2.setRNGSeed(0)
    with av.open(str(path), "w") as output:
        stream = output.add_stream("libx264", RATE, {"crf": "20", "preset": "veryfast"})
        for picture, pose in zip(pictures, poses, strict=True):
            seen = turn(picture, pose, width=width)
            noise = cv2.randn(np.empty(seen.shape[:2], np.int16), 0, grain)
            seen = cv2.add(seen, cv2.merge([noise] * 3), dtype=cv2.CV_8U)
            if not stream.codec_context.is_open:
                stream.codec_context.height, stream.codec_context.width = seen.shape[:2]
            output.mux(stream.encode(av.VideoFrame.from_ndarray(seen, "rgb24")))
        output.mux(stream.encode())


def travel(kind, seed, count, width=1024):
    """What a level camera sees as it drives down a rendered street at 5 m/s, or sways through a room."""
    from panokit.scenes.backdrops import cut_patches
    from panokit.scenes.renderer import render
    from panokit.scenes.rooms import build_room
    from panokit.scenes.scene import Dice
    from panokit.scenes.streets import build_street

    dice = Dice(f"{kind} {seed}")
    scene = build_street(dice, ()) if kind == "street" else build_room(dice, (), True)
    patches, (x, y, z) = cut_patches(dice, ()), scene.camera
    for seconds in np.arange(count) / RATE:
        east, north = (5 * seconds, 0) if kind == "street" else 0.3 * np.sin([3 * seconds, 2 * seconds])
        scene.camera = x + east, y + north, z + 0.03 * math.sin(12 * seconds)
        scene.dice = copy.deepcopy(dice)  # the same heading and tone curve
        yield render(scene, patches, width)


def errors(path, poses):
    """Degrees of tilt left in each frame, degrees that it moves by between frames, and whether it is sure."""
    track = panokit.estimate_track(path)
    shown = np.array([track.rotation(frame)[2] for frame in range(len(poses))])
    ups = np.einsum("nij,nj->ni", poses, shown)  # where the output's zenith points in the scene
    return angle_between(ups, np.array([0, 0, 1])), angle_between(ups[1:], ups[:-1]), track.sure


def accuracy(folder, manifest, split, count):
    entries = [
        entry for entry in read_collection(manifest) if (entry.split, entry.level) == (split, "trusted")
    ]
    groups = {
        "built": [[panokit.read(e.path).pixels] * 36 for e in entries if e.scene in BUILT][:count],
        "nature": [[panokit.read(e.path).pixels] * 36 for e in entries if e.scene not in BUILT][: count // 4],
        "moving": [travel(kind, seed, 36) for kind in ("street", "room") for seed in (100, 101)],
    }
    print("| Clips | Count | Unsure | Median tilt | Worst tilt | Within 1° | Median jitter | Worst jitter |")
    for name, clips in groups.items():
        results = []
        for seed, pictures in enumerate(clips):
            write_clip(folder / "clip.mp4", pictures, poses := shake(36, seed), 1024)
            results.append(errors(folder / "clip.mp4", poses))
        tilts, jitters, sure = map(np.array, zip(*results, strict=True))
        print(
            f"| {name} | {len(sure)} | {(~sure).sum()} | {np.median(tilts):.2f}° | {tilts.max():.2f}° | "
            f"{(tilts.max(1) <= 1).sum()} | {np.median(jitters):.3f}° | {jitters.max():.3f}° |",
            flush=True,
        )


def make_clip(path, count, width):
    # In a process of its own, since a child's peak memory starts at its parent's.
    pictures = [panokit.read(SAMPLE).pixels] * count
    maker = multiprocessing.Process(target=write_clip, args=(path, pictures, shake(count, 0), width, 4))
    maker.start()
    maker.join()


def measured(*command, folder=None):
    """Seconds on the clock, seconds of CPU time and peak megabytes."""
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak


def level(folder):
    return measured(
        sys.executable, "-m", "panokit", "level", folder / "in.mp4", "-o", folder / "out.mp4", "--overwrite"
    )


def speed(folder, count):
    make_clip(folder / "in.mp4", count, 3840)
    commands = (
        f"{(frame - 0.5) / RATE if frame else 0:.4f} v360 pitch {-pitch:.3f}, v360 roll {-roll:.3f};\n"
        for frame, (_, pitch, roll) in enumerate(map(rotation_angles, shake(count, 0)))
    )
    (folder / "angles.txt").write_text("".join(commands))
    encoder, options = settings("h264")
    start = ["ffmpeg", "-v", "error", "-y", "-i", "in.mp4"]
    end = [
        "-c:v",
        encoder,
        *(word for key, value in options.items() for word in (f"-{key}", value)),
        "peer.mp4",
    ]
    v360 = "sendcmd=f=angles.txt,v360=e:e:rorder=rpy:reset_rot=1:interp=cubic"
    runs = {
        "panokit level": level(folder),
        "ffmpeg, plain transcode": measured(*start, *end, folder=folder),
        "ffmpeg v360 (cubic), given the angles": measured(*start, "-vf", v360, *end, folder=folder),
    }
    print(f"{count} frames of 3840x1920, {' '.join(end[:-1])}")
    for name, (clock, cpu, peak) in runs.items():
        ratio = clock / runs["panokit level"][0]
        print(f"{name}: {clock:.1f} s ({ratio:.2f} of panokit's), {cpu:.1f} s of CPU time, {peak:.0f} MB")


def memory(folder):
    make_clip(folder / "short.mp4", 60, 960)
    for times in (1, 10):
        looped = ["-stream_loop", str(times - 1), "-i", "short.mp4", "-c", "copy", "in.mp4"]
        measured("ffmpeg", "-v", "error", "-y", *looped, folder=folder)
        print(f"{60 * times} frames of 960x480: peak {level(folder)[2]:.0f} MB")


def main():
    parts = ["memory", "speed", "accuracy"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--clips", type=int, default=33, help="of built scenes, at most")
    parser.add_argument("--frames", type=int, default=60, help="of the 4K clip")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if "memory" in given.only:
            memory(Path(folder))
        if "speed" in given.only:
            speed(Path(folder), given.frames)
        if "accuracy" in given.only:
            accuracy(Path(folder), given.manifest, given.split, given.clips)


if __name__ == "__main__":
    main()
