"""Sky mattes for level daylight panoramas, from colour, smoothness and a coarse map of what is where.

They are only a teacher: the scene reader learns from them, and is steadier than they are.
"""

import cv2
import numpy as np

SMOOTH = 0.02  # steepest gradient inside a stretch of sky
COLOUR_REACH = 0.2  # distance from the nearby sky's colour at which a pixel is half sky


def sky_matte(picture: np.ndarray, likely: np.ndarray, leafy: np.ndarray) -> np.ndarray:
    """(H, W) in 0..1, or NaN in doubt, for a uint8 picture and its blurry chances of sky and plants."""
    colours = picture.astype(np.float32) / 255
    red, green, blue = colours.transpose(2, 0, 1)
    height, width = red.shape
    latitude = np.linspace(90, -90, height)[:, None]
    slope = np.hypot(*np.gradient(cv2.GaussianBlur(colours, (3, 3), 0.6), axis=(0, 1))).max(2)

    # A wall may be as smooth and pale as the sky, but an edge cuts it off, and it doesn't look like sky.
    smooth = (slope < SMOOTH) & (blue > 0.2) & (blue > green - 0.1) & (latitude > 0)
    _, regions = cv2.connectedComponents(smooth.astype(np.uint8), connectivity=4)
    votes = np.bincount(regions.ravel(), likely.ravel()) / np.bincount(regions.ravel()).clip(1)
    certain = (votes[regions] > 0.55) & smooth & (cv2.blur(likely, (41, 41)) > 0.12)
    in_the_open = cv2.erode(likely, np.ones((25, 25), np.uint8)) > 0.75
    between_leaves = ((blue > 0.8) & (blue > green - 0.05)) | ((blue > 0.45) & (blue > red + 0.2))
    seeds = (certain | (between_leaves & (leafy + likely > 0.75) & (latitude > 4))).astype(np.float32)

    # Spread the sky's colour outwards, and compare: this finds it between twigs and up to the rooftops.
    weighted = np.dstack([colours * seeds[..., None], seeds])
    near, far = (cv2.GaussianBlur(weighted, (0, 0), width * share) for share in (0.003, 0.015))
    spread = near + 0.05 * far
    nearby = spread[..., :3] / (spread[..., 3:] + 1e-6)
    darker_or_tinted = np.maximum(nearby - colours, 0).mean(2) + np.ptp(nearby - colours, axis=2)
    alike = np.clip(1.6 - darker_or_tinted * (1.1 / COLOUR_REACH), 0, 1)
    beside = cv2.dilate(seeds, np.ones((5, 5), np.uint8)) > 0
    reached = beside | ((leafy + likely > 0.6) & (spread[..., 3] > 0.002) & (latitude > 3))
    cloud = in_the_open & (colours.max(2) > 0.6 * nearby.max(2))
    matte = np.maximum(alike * reached * np.clip(latitude + 1, 0, 1), certain | cloud).astype(np.float32)
    # What has the sky's colour and was not reached may be a wall, or the sky between the ribs of a roof.
    matte[(matte < 0.5) & (latitude > 1) & (between_leaves | ((likely > 0.4) & (blue > 0.5)))] = np.nan
    return matte
