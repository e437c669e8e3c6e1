"""What levelling does for pretrained models: detection and depth on tilted, levelled and original panoramas.

python examples/applications.py [INPUT...] [--depth-model NAME] [--picture boxes.jpg]

Needs the examples extra. Models are names on the Hugging Face hub, or folders.
"""

import argparse
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

import cv2
import numpy as np

import panokit
from panokit import PanokitError
from panokit.cli.demo import SAMPLE
from panokit.evaluation.collection import Entry, load_panorama, read_collection
from panokit.evaluation.tables import markdown_table
from panokit.media.sheet import captioned_sheet
from panokit.sphere.pixels import is_panorama
from panokit.sphere.projections import panorama_rays
from panokit.sphere.resample import turn
from panokit.sphere.rotations import angle_between, rotation_matrix

WIDTH, HEIGHT = 1536, 768
VIEWS = ("Tilted", "Levelled", "Original")
MIN_SCORE = 0.7
MIN_REACH = 2.0  # degrees; the boxes of tiny objects jitter by more than their size
MAX_DEPTH_RATIO = 50  # farther than this many times the nearest things, inverse depth is sky or noise
MAX_SHEET_ROWS = 8
FOUND_AGAIN, OTHER = (0, 255, 0), (255, 60, 60)
DEPTH_METRICS = ("Abs Rel ↓", "Sq Rel ↓", "RMS ↓", "RMS log ↓", "δ < 1.25 ↑", "δ < 1.25² ↑", "δ < 1.25³ ↑")

DepthKind = Literal["metric", "relative", "inverse"]
DEPTH_NOTES: dict[DepthKind, str] = {
    "metric": "metres, and compared as it is",
    "relative": "relative depth, and scaled to the reference's median",
    "inverse": "relative inverse depth, and fitted to the reference by scale and shift",
}


@dataclass(frozen=True)
class View:
    pixels: np.ndarray
    pose: np.ndarray  # takes its directions to the original's


def tilt_and_level(original: np.ndarray, pitch: float, roll: float, model: str) -> dict[str, View]:
    tilted = View(panokit.rotate(original, pitch=pitch, roll=roll), rotation_matrix(0, pitch, roll))
    tilt = panokit.estimate_tilt(tilted.pixels, model=model)
    levelled = View(panokit.level(tilted.pixels, tilt), tilted.pose @ tilt.rotation.T)
    found = f"{tilt.pitch:.1f}°, {tilt.roll:.1f}°{'' if tilt.sure else ' (unsure, so left tilted)'}"
    print(f"  pitch and roll {pitch:.1f}°, {roll:.1f}°; found {found}", file=sys.stderr)
    return dict(
        zip(VIEWS, (tilted, levelled if tilt.sure else tilted, View(original, np.eye(3))), strict=True)
    )


@dataclass(frozen=True)
class Detection:
    label: str
    box: tuple[int, int, int, int]  # left, top, right, bottom, in its own view
    direction: np.ndarray  # in the original's frame
    radius: float  # degrees, of a disc as large on the sphere as the box

    @classmethod
    def from_box(cls, label: str, box: tuple[int, int, int, int], pose: np.ndarray) -> "Detection":
        left, top, right, bottom = np.clip(box, 0, [WIDTH - 1, HEIGHT - 1] * 2)
        rays = panorama_rays(np.arange(left, right + 1), np.arange(top, bottom + 1)[:, None], WIDTH, HEIGHT)
        # The centre of area, since near a pole a box's middle pixel is far from its object's.
        steradians = np.hypot(rays[..., 0], rays[..., 1]) * (np.pi / HEIGHT) ** 2
        centre = np.average(rays, (0, 1), steradians)
        radius = np.degrees(np.arccos(max(1 - steradians.sum() / (2 * np.pi), -1)))
        return cls(label, box, pose @ centre, float(radius))


def found_again(originals: Sequence[Detection], detections: Sequence[Detection]) -> set[int]:
    """Indices of detections that lie on an original of their class. Nearest pairs first, each only once."""
    pairs = sorted(
        (float(angle_between(original.direction, detection.direction)), wanted, index)
        for wanted, original in enumerate(originals)
        for index, detection in enumerate(detections)
        if original.label == detection.label
    )
    matches: dict[int, int] = {}
    for angle, wanted, index in pairs:
        is_free = wanted not in matches and index not in matches.values()
        if is_free and angle <= max(originals[wanted].radius, MIN_REACH):
            matches[wanted] = index
    return set(matches.values())


def with_boxes(pixels: np.ndarray, detections: Sequence[Detection], matched: set[int]) -> np.ndarray:
    drawn = pixels.copy()
    for index, detection in enumerate(detections):
        left, top, right, bottom = detection.box
        colour = FOUND_AGAIN if index in matched else OTHER
        cv2.rectangle(drawn, (left, top), (right, bottom), colour, 2)
        corner = (left, max(top - 6, 18))
        cv2.putText(drawn, detection.label, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.8, colour, 2, cv2.LINE_AA)
    return drawn


@dataclass
class DetectionComparison:
    detect: Callable[[np.ndarray], list[dict[str, Any]]]
    counts: list[list[tuple[int, int]]] = field(default_factory=list)  # by picture and view: all, matched
    panels: list[tuple[str, np.ndarray]] = field(default_factory=list)

    def add(self, views: dict[str, View]) -> None:
        found = {name: self.detections(view) for name, view in views.items()}
        matched = {name: found_again(found["Original"], found[name]) for name in VIEWS}
        self.counts.append([(len(found[name]), len(matched[name])) for name in VIEWS])
        if len(self.counts) <= MAX_SHEET_ROWS:
            for name in VIEWS:
                caption = f"{name}: {len(matched[name])} of the original's {len(found['Original'])} (green)"
                self.panels.append((caption, with_boxes(views[name].pixels, found[name], matched[name])))

    def detections(self, view: View) -> list[Detection]:
        return [
            Detection.from_box(label, (box["xmin"], box["ymin"], box["xmax"], box["ymax"]), view.pose)
            for label, box in ((found["label"], found["box"]) for found in self.detect(view.pixels))
        ]

    def report(self) -> str:
        totals = dict(zip(VIEWS, np.sum(self.counts, axis=0), strict=True))
        wanted = totals["Original"][0]
        return markdown_table(
            ["Panorama", "Detections", "The original's found again", "Share"],
            (
                [name, n, again, f"{again / wanted:.0%}" if wanted else "n/a"]
                for name, (n, again) in totals.items()
            ),
        )


def depth_kind(config: Any) -> DepthKind:
    """What a model returns. Few say so in their settings, so this goes by family."""
    backbone = getattr(getattr(config, "backbone_config", None), "model_type", None)
    is_metric = (
        getattr(config, "depth_estimation_type", None) == "metric"
        or config.model_type in ("depth_pro", "glpn", "zoedepth")
        or (config.model_type, backbone) == ("dpt", "dinov2")
    )
    return "metric" if is_metric else "inverse"


def as_reference(prediction: np.ndarray, kind: DepthKind) -> np.ndarray:
    """A prediction as depth, NaN where it has none. Without a scale of its own, its median is 1."""
    floor = max(np.percentile(prediction, 99) / MAX_DEPTH_RATIO, 0) if kind == "inverse" else 0
    known = np.where(prediction > floor, prediction, np.nan)
    depth = 1 / known if kind == "inverse" else known
    return depth if kind == "metric" or np.isnan(depth).all() else depth / np.nanmedian(depth)


def aligned(prediction: np.ndarray, reference: np.ndarray, kind: DepthKind) -> np.ndarray:
    """Positive depth in the reference's units, with only what the model leaves open fitted."""
    if kind == "inverse":
        terms = np.stack([prediction, np.ones_like(prediction)], axis=-1)
        inverse = terms @ np.linalg.lstsq(terms, 1 / reference)[0]
        return 1 / np.maximum(inverse, 1 / reference.max())  # the fit can cross zero
    depth = np.maximum(prediction, 1e-3)
    return depth if kind == "metric" else depth * np.median(reference) / np.median(depth)


def depth_metrics(prediction: np.ndarray, reference: np.ndarray, kind: DepthKind) -> list[float]:
    """The `DEPTH_METRICS` of Eigen et al., over the pixels where the reference is known."""
    known = np.isfinite(reference) & (reference > 0)
    if not known.any():
        raise PanokitError("the reference depth has no positive value")
    truth = reference[known].astype(np.float64)
    depth = aligned(prediction[known].astype(np.float64), truth, kind)
    error, log_error = np.abs(depth - truth), np.abs(np.log(depth / truth))
    return [
        np.mean(error / truth),
        np.mean(error**2 / truth),
        np.sqrt(np.mean(error**2)),
        np.sqrt(np.mean(log_error**2)),
        *(np.mean(log_error < power * np.log(1.25)) for power in (1, 2, 3)),
    ]


def read_depth(folder: Path, picture: Path, png_unit: float) -> np.ndarray:
    """(HEIGHT, WIDTH) metres along each ray, from the file named like the picture."""
    array, png = (folder / f"{picture.stem}{suffix}" for suffix in (".npy", ".png"))
    if array.is_file():
        depth = np.load(array).squeeze()
    elif png.is_file() and (stored := panokit.read(png).pixels).dtype == np.uint16:
        depth = np.where(stored == 65535, 0, stored * png_unit)  # data sets mark holes with either extreme
    else:
        raise PanokitError(f"{folder}: no {array.name} or 16-bit {png.name}")
    if depth.ndim != 2 or depth.dtype.kind not in "uif" or not is_panorama(*depth.shape[::-1]):
        raise PanokitError(f"{folder}: the depth of {picture.name} must be one channel of numbers, 2:1")
    return cv2.resize(depth.astype(np.float32), (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST_EXACT)


@dataclass
class DepthComparison:
    predict: Callable[[np.ndarray], np.ndarray]
    kind: DepthKind
    scores: list[list[list[float]]] = field(default_factory=list)  # by picture, view and metric

    def add(self, views: dict[str, View], truth: np.ndarray | None) -> None:
        # Distance along a ray survives rotation, so each prediction only needs turning back.
        depths = {
            name: turn(self.predict(view.pixels), view.pose.T, "linear") for name, view in views.items()
        }
        reference = as_reference(depths["Original"], self.kind) if truth is None else truth
        self.scores.append([depth_metrics(depths[name], reference, self.kind) for name in VIEWS])

    def report(self, has_truth: bool) -> str:
        means = zip(VIEWS, np.mean(self.scores, axis=0), strict=True)
        rows = [[name, *(f"{score:.4f}" for score in scores)] for name, scores in means]
        if has_truth:
            reference = "The reference is the ground truth, in metres."
        else:
            unit = "metres" if self.kind == "metric" else "units of its median depth"
            reference = (
                f"No ground truth was given: the reference is the prediction on the original, in {unit}.\n"
                "So this measures consistency, not accuracy."
            )
        output = f"The model's output is taken as {DEPTH_NOTES[self.kind]} (see --depth-output)."
        return f"{markdown_table(['Panorama', *DEPTH_METRICS], rows)}\n{reference}\n{output}"


def load_pipeline(task: str, name: str) -> tuple[Callable[..., Any], Any]:
    """The model as a function of pixels, and its settings."""
    try:
        from PIL import Image
        from transformers import pipeline

        model = pipeline(task, name)
    except ImportError as error:
        raise PanokitError(f"{error}; install panokit[examples]") from error
    except (OSError, ValueError) as error:
        raise PanokitError(f"{name}: can't be loaded for {task}: {str(error).splitlines()[0]}") from error
    return lambda pixels, **options: model(Image.fromarray(pixels), **options), model.model.config


def detection_comparison(name: str) -> DetectionComparison:
    run, _ = load_pipeline("object-detection", name)
    return DetectionComparison(lambda pixels: run(pixels, threshold=MIN_SCORE))


def depth_comparison(name: str, kind: DepthKind | None) -> DepthComparison:
    run, config = load_pipeline("depth-estimation", name)
    return DepthComparison(
        lambda pixels: run(pixels)["predicted_depth"].squeeze().float().numpy(), kind or depth_kind(config)
    )


def level_entries(inputs: Sequence[Path]) -> list[Entry]:
    entries = []
    for path in inputs:
        is_collection = path.is_dir() or path.suffix.lower() == ".csv"
        entries += read_collection(path) if is_collection else [Entry(path, path.name)]
    if not any(entry.is_level for entry in entries):
        raise PanokitError("no picture is known to be level")
    return [entry for entry in entries if entry.is_level]


def compare(options: argparse.Namespace) -> None:
    entries = level_entries(options.inputs)[: options.limit]
    depth = depth_comparison(options.depth_model, options.depth_output) if options.depth_model else None
    detection = detection_comparison(options.detector)
    angles = np.random.default_rng(options.seed).uniform(-90, 90, (len(entries), 2))
    for entry, (pitch, roll) in zip(entries, angles, strict=True):
        print(entry.path, file=sys.stderr)
        views = tilt_and_level(load_panorama(entry, WIDTH), pitch, roll, options.model)
        if depth:
            depth.add(views, options.truth and read_depth(options.truth, entry.path, options.png_unit))
        detection.add(views)
    print(f"Panoramas: {len(entries)}, tilted by pitch and roll in ±90°, seed {options.seed}\n")
    print(f"## Detection: {options.detector}, scores over {MIN_SCORE}\n\n{detection.report()}")
    if depth:
        print(f"## Depth: {options.depth_model}\n\n{depth.report(has_truth=bool(options.truth))}")
    if options.picture:
        panokit.write(options.picture, captioned_sheet(detection.panels, len(VIEWS), WIDTH // 2))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("inputs", nargs="*", type=Path, default=[SAMPLE], help="level panoramas: files, folders or manifests")
    add("--limit", type=int, metavar="N", help="use only the first N pictures")
    add("--seed", type=int, default=0)
    add("--model", default="leveller", help="the leveller")
    add("--detector", default="facebook/detr-resnet-50", metavar="NAME")
    add("--picture", type=Path, metavar="FILE", help=f"save the boxes of the first {MAX_SHEET_ROWS} pictures")
    add("--depth-model", metavar="NAME", help="such as depth-anything/Depth-Anything-V2-Small-hf")
    add("--depth-output", choices=get_args(DepthKind), help="what it returns (default: by its family)")
    add(
        "--depth-truth", dest="truth", type=Path, metavar="DIR", help="STEM.npy in metres, or 16-bit STEM.png"
    )
    add("--png-unit", type=float, default=0.001, metavar="METRES", help="of a depth PNG (default: 0.001)")
    options = parser.parse_args()
    if options.seed < 0 or options.png_unit <= 0 or (options.limit is not None and options.limit < 1):
        parser.error("--limit and --png-unit must be positive, and --seed from 0 up")
    if (options.truth or options.depth_output) and not options.depth_model:
        parser.error("--depth-truth and --depth-output need --depth-model")
    try:
        compare(options)
    except PanokitError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
