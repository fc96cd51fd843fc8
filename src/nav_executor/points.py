"""The guard's loops over obstacle points. As NumPy calls they cost a fifth of a render."""

import math

import numpy as np
from numba import njit

from episode_core.arrays import Floats, Mask


@njit(cache=True)
def off_open_floor(
    points: Floats, clearance_m: Floats, origin_xy: tuple[float, float], cell_m: float, top_m: float
) -> Floats:
    """`points`, less those under `top_m` that lie more than a cell inside the map's floor."""
    kept, count = np.empty_like(points), 0
    for i in range(len(points)):
        row = math.floor((points[i, 1] - origin_xy[1]) / cell_m)
        column = math.floor((points[i, 0] - origin_xy[0]) / cell_m)
        on_map = 0 <= row < clearance_m.shape[0] and 0 <= column < clearance_m.shape[1]
        if not (points[i, 2] < top_m and on_map and clearance_m[row, column] > cell_m):
            for axis in range(3):
                kept[count, axis] = points[i, axis]
            count += 1
    return kept[:count]


@njit(cache=True)
def joined(seen: Floats, old: Floats, stale: Mask, x: float, y: float, range_m: float) -> Floats:
    """`seen`, then those of `old` that are not stale and lie within range of (x, y)."""
    kept, count = np.concatenate((seen, old)), len(seen)
    for i in range(len(old)):
        if not stale[i] and (old[i, 0] - x) ** 2 + (old[i, 1] - y) ** 2 <= range_m**2:
            for axis in range(3):
                kept[count, axis] = old[i, axis]
            count += 1
    return kept[:count]


@njit(cache=True)
def contact_m(
    points: Floats, x: float, y: float, yaw_rad: float, radius_m: float, fog_m: float
) -> float:
    """How far a round body at (x, y) moves along `yaw_rad` until it meets a point past `fog_m`."""
    cos, sin, nearest_m = math.cos(yaw_rad), math.sin(yaw_rad), math.inf
    for i in range(len(points)):
        dx, dy = points[i, 0] - x, points[i, 1] - y
        ahead, aside = dx * cos + dy * sin, dy * cos - dx * sin
        if ahead > 0 and abs(aside) < radius_m and dx * dx + dy * dy >= fog_m**2:
            nearest_m = min(nearest_m, ahead - math.sqrt(radius_m**2 - aside**2))
    return nearest_m
