"""How far two panoramas taken from one spot disagree about up after levelling, yaw aside.

python benchmarks/agreement.py FIRST SECOND
"""

import argparse

import cv2
import numpy as np

import panokit
from panokit.sphere.pixels import resized
from panokit.sphere.projections import panorama_rays
from panokit.sphere.rotations import ZENITH, angle_between, best_rotation

WIDTH = 2048
HORIZON_BAND = 0.15  # of the height, either side; the ground is too near to be free of parallax


def features(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    grey = cv2.cvtColor(resized(pixels, WIDTH), cv2.COLOR_RGB2GRAY)
    near_horizon = np.abs(np.linspace(-0.5, 0.5, WIDTH // 2)) < HORIZON_BAND
    mask = np.repeat(near_horizon[:, None], WIDTH, 1).astype(np.uint8)
    points, descriptors = cv2.SIFT_create().detectAndCompute(grey, mask)
    cols, rows = np.array([point.pt for point in points]).T
    return panorama_rays(cols, rows, WIDTH, WIDTH // 2), descriptors


def rotation_between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    (rays, descriptors), (other_rays, other_descriptors) = features(first), features(second)
    pairs = cv2.BFMatcher().knnMatch(descriptors, other_descriptors, k=2)
    clear = np.array([(a.queryIdx, a.trainIdx) for a, b in pairs if a.distance < 0.7 * b.distance])
    rotation, miss = best_rotation(rays[clear[:, 0]], other_rays[clear[:, 1]], np.ones(len(clear)))
    print(f"{len(clear)} matched points, median residual {miss:.2f}°")
    return rotation


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pictures", nargs=2)
    pictures = [panokit.read(path).pixels for path in parser.parse_args().pictures]
    first, second = (panokit.level(pixels, panokit.estimate_tilt(pixels)) for pixels in pictures)
    print(f"They disagree by {angle_between(rotation_between(first, second)[2], ZENITH):.2f}°")


if __name__ == "__main__":
    main()
