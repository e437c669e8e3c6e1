"""Which way the middle of each levelled frame faces."""

import numpy as np

_STEEP = (55, 75)  # degrees of pitch over which the picture's centre stops saying where the camera faces
_RETURN = 1.5  # seconds in which the heading then comes back to the centre's


def headings(turns: np.ndarray, pitches: np.ndarray, times: np.ndarray, smoothing: float) -> np.ndarray:
    """Degrees to turn each levelled frame of a shot to the right.

    `turns` are (N, 3, 3) rotations from each levelled frame to the shot's first frame. The answer is 0 unless
    the heading is smoothed over `smoothing` seconds, or the centre passes a pole and would whip round.
    """
    between = turns[:-1].transpose(0, 2, 1) @ turns[1:]
    swings = np.degrees(np.arctan2(between[:, 0, 1] - between[:, 1, 0], between[:, 0, 0] + between[:, 1, 1]))
    steep = np.interp(np.maximum(np.abs(pitches[:-1]), np.abs(pitches[1:])), _STEEP, (0, 1))
    yaws = np.zeros(len(times))
    if steep.any():
        for index, (swing, share, lapse) in enumerate(zip(swings, steep, np.diff(times), strict=True)):
            yaw = yaws[index] * np.exp(-(1 - share) * lapse / _RETURN) - share * swing
            yaws[index + 1] = (yaw + 180) % 360 - 180 if abs(yaw) > 0.01 else 0
    if smoothing:
        faced = np.unwrap(np.concatenate([[0], np.cumsum(swings)]) + yaws, period=360)
        yaws += smoothed(faced, times, smoothing) - faced
    return (yaws + 180) % 360 - 180


def smoothed(values: np.ndarray, times: np.ndarray, seconds: float) -> np.ndarray:
    """Bell-weighted means over about `seconds` to either side."""
    result = np.empty_like(values)
    starts, stops = (np.searchsorted(times, times + reach, "right") for reach in (-2 * seconds, 2 * seconds))
    for index, (start, stop) in enumerate(zip(np.minimum(starts, np.arange(len(times))), stops, strict=True)):
        weights = np.exp(-2 * ((times[start:stop] - times[index]) / seconds) ** 2)
        result[index] = weights @ values[start:stop] / weights.sum()
    return result
