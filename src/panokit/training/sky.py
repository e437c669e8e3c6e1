"""Rough sky mattes for level daylight panoramas, from colour and smoothness.

They are only a teacher: the restyler learns from them where the sky is, and is steadier than they are.
"""

import cv2
import numpy as np

SMOOTH = 0.035  # steepest gradient inside a stretch of sky
COLOUR_REACH = 0.2  # distance from the nearby sky's colour at which a pixel is half sky


def sky_matte(picture: np.ndarray) -> np.ndarray:
    """(H, W, 3) uint8 to (H, W) uint8, where 255 is sky."""
    colours = picture.astype(np.float32) / 255
    red, green, blue = colours.transpose(2, 0, 1)
    height, width = red.shape
    latitude = np.linspace(90, -90, height)[:, None]
    sky_coloured = (blue > 0.3) & (blue > green - 0.04) & (blue > red - 0.07) & (latitude > -1)
    sky_coloured &= (blue > 0.5) | (blue > red + 0.1)
    slope = np.hypot(*np.gradient(colours, axis=(0, 1))).max(2)

    # Sky is smooth and reaches high up. A wall may be smooth and pale, but an edge cuts it off.
    _, regions = cv2.connectedComponents((sky_coloured & (slope < SMOOTH)).astype(np.uint8), connectivity=4)
    high = np.bincount(regions[: height // 4].ravel(), minlength=regions.max() + 1) > 0.002 * height * width
    certain = high[regions] & (regions > 0)
    blown_out = (blue > 0.93) & (green > 0.85) & (latitude > 3)
    deep_blue = (blue > 0.45) & (blue > red + 0.2) & (latitude > 5)
    seeds = (certain | blown_out | deep_blue).astype(np.float32)

    # Spread the sky's colour outwards, and compare: this finds it between leaves and up to the rooftops.
    weighted = np.dstack([colours * seeds[..., None], seeds])
    near, far = (cv2.GaussianBlur(weighted, (0, 0), width * share) for share in (0.004, 0.02))
    spread = near + 0.05 * far
    nearby = spread[..., :3] / (spread[..., 3:] + 1e-6)
    darker_or_tinted = np.maximum(nearby - colours, 0).mean(2) + np.ptp(nearby - colours, axis=2)
    alike = np.clip(2 - darker_or_tinted * (1.5 / COLOUR_REACH), 0, 1) * np.clip(spread[..., 3] * 600, 0, 1)
    lofty_cloud = sky_coloured & (latitude > 20) & (spread[..., 3] > 0.005)
    matte = np.maximum(alike * np.clip(latitude + 1.5, 0, 1), certain | lofty_cloud)
    # What doesn't stand on the ground is a cloud.
    _, islands = cv2.connectedComponents((matte < 0.7).astype(np.uint8))
    matte[(islands != islands[-1, 0]) & (islands > 0) & (colours.max(2) > 0.3)] = 1
    # Pixels on the skyline are part sky, and would shine as a thin outline if they were lit as land.
    matte = np.maximum(matte, np.minimum(2 * cv2.GaussianBlur(matte, (0, 0), 0.7), 1))
    return (matte * 255).astype(np.uint8)
