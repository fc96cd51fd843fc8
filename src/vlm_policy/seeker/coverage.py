"""What the detector has been shown, and how much more any view would show it."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numba import njit

from episode_core.arrays import Bytes, Floats, Mask
from episode_core.depth import VOXEL_M
from episode_core.grid import Cell, FloorMap
from vlm_policy.seeker.gaze import Gaze
from vlm_policy.seen_map import RANGE_M, SeenMap

_COARSE = 2  # cells of the seen map to a side
_THING_HEIGHT_M = 0.4  # a cell is searched once something this high on it would have shown
_INTO_UNSEEN_M = 2.0  # a ray is not expected to get further through what was never seen
_WALL_HEIGHT_M = 0.5  # what a metre of wall counts for, in square metres of floor
# What a square metre counts for: the unseen may open into more, and bare floor hides little.
_FURNITURE_WORTH, _UNSEEN_WORTH, _EMPTY_WORTH = 2.5, 1.2, 0.25
_BEYOND_FURNITURE = 0.3  # the unseen behind furniture or a railing is mostly a wall, or outdoors
_STILL_UNSEEN = 0.5  # what a look did not reveal is mostly outside the capture
_OPENING_M = 2.0  # an opening in the floor plan leads this much further than a ray can tell
_USED_WIDTH = 0.9  # of the picture: a thing on its very edge is cut off
_DENSE_RAD = math.radians(1)
_STRIDE_M = _COARSE * VOXEL_M / 2  # of a ray: short enough not to slip through a slanted wall
_NEVER = 255
_LARGE_M, _SMALL_M = 7.5, 3.5  # the detector misses a large or a small thing from this far


class Gains(NamedTuple):
    """(places, rays) each."""

    area_m2: Floats  # that is not searched yet
    opening_m: Floats  # the width of ways on into what was never seen

    @property
    def worth_m2(self) -> Floats:
        return self.area_m2 + _OPENING_M * self.opening_m


class Coverage:
    """Promised and credited by the same rays, so that a look always earns what it was taken for."""

    def __init__(self, gaze: Gaze, small_share: float) -> None:
        self.small_share = small_share  # the chance that the target shows only from close by
        self._gaze = gaze
        self.grid = FloorMap(np.zeros((0, 0), dtype=np.uint8), (0.0, 0.0), 1.0)
        self._shown_from: Bytes = np.empty((0, 0), dtype=np.uint8)  # least range, in strides

    def update(self, seen: SeenMap) -> None:
        floor, before = seen.floor, self.grid
        # A wall that was seen from afar or aslant is dotted, and rays would leak through it.
        dotted = coarsened(floor.cells == Cell.WALL).view(np.uint8)
        walls = cv2.morphologyEx(dotted, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)).view(bool)
        self.grid = FloorMap(walls.view(np.uint8), floor.origin_xy, floor.resolution_m * _COARSE)
        if walls.shape != before.cells.shape:
            grown = np.full(walls.shape, _NEVER, dtype=np.uint8)
            (row, column), (rows, columns) = (
                self.grid.index(before.centers((0, 0))),
                before.cells.shape,
            )
            grown[row : row + rows, column : column + columns] = self._shown_from
            self._shown_from = grown
        self._unseen = ~coarsened(seen.glimpsed)
        self._top_m = _tops(seen.obstacle_cells // _COARSE, seen.obstacles[:, 2], walls)
        empty = ~coarsened(floor.cells != Cell.FLOOR)
        self._worth = np.select(
            [walls, self._top_m > _THING_HEIGHT_M, self._unseen, empty],
            [1.0, _FURNITURE_WORTH, _UNSEEN_WORTH, _EMPTY_WORTH],
            default=1.0,
        )
        self._worth[self._unseen & (self._shown_from < _NEVER)] *= _STILL_UNSEEN

    def credit_view(self) -> None:
        """The detector has seen the present view."""
        self._view(self._shown_from)

    def new_in_view_m2(self) -> float:
        return self._view(self.shown())

    def gains(self, xy: Floats, yaws_rad: Floats, weights: Floats) -> Gains:
        """Along evenly spread rays of a level camera."""
        scratch = np.zeros_like(self._shown_from)
        pitch_rad = self._gaze.level_pitch_rad
        return self._sweep(xy, yaws_rad, pitch_rad, weights, self._shown_from, scratch)

    def shown(self) -> Bytes:
        return self._shown_from.copy()

    def gains_after(self, xy: Floats, weights: Floats, shown: Bytes) -> tuple[Gains, Bytes]:
        """What a look all round from one place adds to `shown`, and what is shown then."""
        yaws_rad, after = np.arange(0, math.tau, _DENSE_RAD), shown.copy()
        pitch_rad = self._gaze.level_pitch_rad
        return self._sweep(xy[None], yaws_rad, pitch_rad, weights, shown, after), after

    @property
    def half_view_rad(self) -> float:
        return math.atan(_USED_WIDTH * math.tan(self._gaze.half_width_rad))

    def _view(self, shown_from: Bytes) -> float:
        gaze, half_rad = self._gaze, self.half_view_rad
        yaws_rad = gaze.yaw_rad + np.arange(-half_rad, half_rad, _DENSE_RAD)
        before = self.shown()
        gains = self._sweep(gaze.eye[None, :2], yaws_rad, gaze.pitch_rad, 1.0, before, shown_from)
        return float(gains.worth_m2.sum())

    def _sweep(
        self,
        xy: Floats,
        yaws_rad: Floats,
        pitch_rad: float,
        weights: Floats | float,
        before: Bytes,
        out: Bytes,
    ) -> Gains:
        gaze, grid = self._gaze, self.grid
        ranges_m = np.arange(_NEVER + 1) * _STRIDE_M
        large, small = (np.minimum(ranges_m / most_m, 1) ** 3 for most_m in (_LARGE_M, _SMALL_M))
        gains: Floats = _sweep(
            self._top_m,
            self._unseen,
            (weights * self._worth).astype(np.float32),
            large + self.small_share * (small - large),
            before,
            np.ascontiguousarray((xy - grid.origin_xy) / grid.resolution_m),
            yaws_rad,
            float(gaze.eye[2]),
            math.tan(max(pitch_rad - gaze.half_height_rad, -1.5)),
            out,
        )
        return Gains(*gains * float(yaws_rad[1] - yaws_rad[0]))


def coarsened(mask: Mask) -> Mask:
    spread = cv2.dilate(mask.view(np.uint8), np.ones((_COARSE, _COARSE), np.uint8), anchor=(0, 0))
    return np.ascontiguousarray(spread[::_COARSE, ::_COARSE]).view(bool)


@njit(cache=True)
def _tops(index: Floats, heights_m: Floats, walls: Mask) -> Floats:
    top_m = np.where(walls, np.inf, 0.0)
    for i in range(len(index)):
        top_m[index[i, 0], index[i, 1]] = max(top_m[index[i, 0], index[i, 1]], heights_m[i])
    return top_m


@njit(cache=True, nogil=True)
def _sweep(
    top_m: Floats,
    unseen: Mask,
    worth: Floats,
    missed: Floats,
    shown_before: Bytes,
    eyes: Floats,
    yaws_rad: Floats,
    eye_m: float,
    lowest_slope: float,
    shown_from: Bytes,
) -> Floats:
    """`Gains` per radian along each ray from each eye (x, y in cells). Marks what they show.

    `missed` is the chance of overlooking the target at each stride. A cell pays what it falls by.
    """
    gains = np.zeros((2, len(eyes), len(yaws_rad)))
    for ray, yaw_rad in enumerate(yaws_rad):
        dx, dy = math.cos(yaw_rad) / 2, math.sin(yaw_rad) / 2
        for eye in range(len(eyes)):
            horizon, unseen_m, gain, share, opening_m = lowest_slope, 0.0, 0.0, 1.0, 0.0
            for stride in range(1, int(RANGE_M / _STRIDE_M)):
                row, column = int(eyes[eye, 1] + stride * dy), int(eyes[eye, 0] + stride * dx)
                if not (0 <= row < top_m.shape[0] and 0 <= column < top_m.shape[1]):
                    break
                along_m, top = stride * _STRIDE_M, top_m[row, column]
                is_wall = top == np.inf
                if max(top, min(_THING_HEIGHT_M, eye_m)) - eye_m >= horizon * along_m - 0.05:
                    area = along_m * (_WALL_HEIGHT_M if is_wall else _STRIDE_M)
                    new = max(missed[shown_before[row, column]] - missed[stride], 0.0)
                    gain += worth[row, column] * area * new * (share if unseen[row, column] else 1)
                    if unseen[row, column] and unseen_m == 0 and share == 1:
                        opening_m = along_m * new * (shown_before[row, column] == _NEVER)
                    shown_from[row, column] = min(shown_from[row, column], stride)
                unseen_m += _STRIDE_M * unseen[row, column]
                if is_wall or unseen_m > _INTO_UNSEEN_M:
                    break
                if top > 0:
                    horizon = max(horizon, (top - eye_m) / along_m)
                if top > _THING_HEIGHT_M:
                    share = _BEYOND_FURNITURE
            gains[0, eye, ray] = gain
            gains[1, eye, ray] = opening_m * (unseen_m > _INTO_UNSEEN_M)
    return gains
