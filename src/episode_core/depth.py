"""What a depth image says about the space in front of it."""

import math

import numpy as np
from numba import njit

from episode_core.arrays import Floats, Ints, Mask
from episode_core.messages import DepthImage

VOXEL_M = 0.05
_SAMPLES_PER_RAD = 160  # a chair leg 2 m away still gets a column of samples
_MIN_SAMPLES = 3  # with the area below, this drops the pixels that fly off an edge
_MIN_AREA_M2 = 4e-4
_NOWHERE = -(1 << 63)  # the key of no voxel


def surface_points(image: DepthImage, range_m: float, low_m: float, high_m: float) -> Floats:
    """(N, 3) in `map`: one point for each voxel, between two heights, that holds a real surface."""
    stride = max(1, round(image.K[0, 0] / _SAMPLES_PER_RAD))
    limits = float(range_m), float(low_m), float(high_m)
    points: Floats = _real_centres(_voxel_sums(*_arrays(image), stride, *limits))
    return points


def depth_margin_m(image: DepthImage, points: Floats) -> Floats:
    """How far behind each `map` point the image sees a surface.

    Positive: the point is in free space. NaN: its pixel is a hole. -inf: it is out of view.
    """
    margin: Floats = _depth_margin(*_arrays(image), np.ascontiguousarray(points, dtype=np.float64))
    return margin


@njit(cache=True)
def voxel_keys(points: Floats) -> Ints:
    """One integer for each point's voxel."""
    keys = np.empty(len(points), np.int64)
    for i in range(len(points)):
        keys[i] = _key(points[i, 0], points[i, 1], points[i, 2])
    return keys


@njit(cache=True, nogil=True)
def shares_voxel(points: Floats, others: Floats) -> Mask:
    """For each of `points`, whether one of `others` lies in its voxel."""
    keys = voxel_keys(others)
    table = _empty_table(2 * len(keys))
    for index, key in enumerate(keys):
        table[_place(table, keys, key)] = index
    return np.array([table[_place(table, keys, key)] >= 0 for key in voxel_keys(points)], np.bool_)


@njit(cache=True, inline="always")
def _key(x: float, y: float, z: float) -> int:
    per_m = 1 / VOXEL_M
    return (math.floor(x * per_m) << 42) + (math.floor(y * per_m) << 21) + math.floor(z * per_m)


@njit(cache=True)
def _empty_table(most: int) -> Ints:
    """A hash table of indices into an array of keys. numba's own dict is three times slower."""
    return np.full(2 << int(math.log2(most + 1)), -1, np.int32)


@njit(cache=True, inline="always")
def _place(table: Ints, keys: Ints, key: int) -> int:
    """Where `key` is in the table, or would go."""
    at = (key * 0x2545F4914F6CDD1D >> 44) & (len(table) - 1)
    while table[at] >= 0 and keys[table[at]] != key:
        at = (at + 1) & (len(table) - 1)
    return at


def _arrays(image: DepthImage) -> tuple[Floats, Floats, Floats]:
    # Read-only views of one layout, so that numba compiles each kernel once.
    views = (
        np.ascontiguousarray(image.depth, dtype=np.float32).view(),
        np.array(image.K, dtype=np.float64, order="C"),
        np.array(image.map_from_camera, dtype=np.float64, order="C"),
    )
    views[0].flags.writeable = False
    return views


@njit(cache=True, nogil=True)
def _voxel_sums(
    depth: Floats, K: Floats, pose: Floats, stride: int, range_m: float, low: float, high: float
) -> Floats:
    height, width = depth.shape
    right = (np.arange(stride // 2, width, stride) + 0.5 - K[0, 2]) / K[0, 0]
    samples = (height // stride + 1) * len(right)
    sums = np.empty((samples, 5))  # x, y, z, count, area of each voxel met
    keys, table, count = np.empty(samples, np.int64), _empty_table(samples), 0
    area_per_m2 = stride * stride / (K[0, 0] * K[1, 1])
    line, line_keys = np.empty((4, len(right))), np.full(len(right) + 1, _NOWHERE)
    for row in range(stride // 2, height, stride):
        down = (row + 0.5 - K[1, 2]) / K[1, 1]
        for i in range(len(right)):
            line[3, i] = depth[row, np.uint64(stride // 2 + i * stride)]
        if not _unproject(line, line_keys, pose, right, down, range_m, low, high):
            continue
        x = y = z = area = run = 0.0
        for i in range(len(right)):
            key = line_keys[i]
            if key == _NOWHERE:
                continue
            x, y, z, run = x + line[0, i], y + line[1, i], z + line[2, i], run + 1
            area += line[3, i] ** 2
            if key == line_keys[np.uint64(i + 1)]:  # neighbours mostly share a voxel
                continue
            at = _place(table, keys, key)
            if table[at] < 0:
                table[at], keys[count], sums[count] = count, key, 0
                count += 1
            for field, value in enumerate((x, y, z, run, area * area_per_m2)):
                sums[np.uint32(table[at]), field] += value
            x = y = z = area = run = 0.0
    return sums[:count]


@njit(cache=True, nogil=True)
def _unproject(
    line: Floats,
    keys: Ints,
    pose: Floats,
    right: Floats,
    down: float,
    range_m: float,
    low: float,
    high: float,
) -> int:
    """From the depths in `line[3]`: x, y and z, and keys. It has no branch, so it vectorises."""
    xs, ys, zs, depths = line[0], line[1], line[2], line[3]
    (ax, bx, cx, x0), (ay, by, cy, y0), (az, bz, cz, z0) = pose[0], pose[1], pose[2]
    kept = 0
    for i in range(len(right)):
        is_near = (depths[i] > 0) & (depths[i] <= range_m)
        d = depths[i] if is_near else 0.0
        x = xs[i] = x0 + d * (bx * down + cx + ax * right[i])
        y = ys[i] = y0 + d * (by * down + cy + ay * right[i])
        z = zs[i] = z0 + d * (bz * down + cz + az * right[i])
        counts = is_near & (z > low) & (z < high)
        keys[i] = _key(x, y, z) if counts else _NOWHERE
        kept += counts
    return kept


@njit(cache=True)
def _real_centres(sums: Floats) -> Floats:
    centres, count = np.empty((len(sums), 3)), 0
    for i in range(len(sums)):
        if sums[i, 3] >= _MIN_SAMPLES and sums[i, 4] >= _MIN_AREA_M2:
            for axis in range(3):
                centres[count, axis] = sums[i, axis] / sums[i, 3]
            count += 1
    return centres[:count]


@njit(cache=True, nogil=True)
def _depth_margin(depth: Floats, K: Floats, pose: Floats, points: Floats) -> Floats:
    height, width = depth.shape
    margin = np.full(len(points), -np.inf)
    for i in range(len(points)):
        x, y, z = points[i, 0] - pose[0, 3], points[i, 1] - pose[1, 3], points[i, 2] - pose[2, 3]
        ahead = x * pose[0, 2] + y * pose[1, 2] + z * pose[2, 2]
        if not ahead > 1e-6:
            continue
        u = K[0, 2] + K[0, 0] * (x * pose[0, 0] + y * pose[1, 0] + z * pose[2, 0]) / ahead
        v = K[1, 2] + K[1, 1] * (x * pose[0, 1] + y * pose[1, 1] + z * pose[2, 1]) / ahead
        if 0 <= u < width and 0 <= v < height:
            d = depth[int(v), int(u)]
            margin[i] = d - ahead if d > 0 else np.nan
    return margin
