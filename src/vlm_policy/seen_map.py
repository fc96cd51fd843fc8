"""The floor plan that a robot builds from its own depth."""

import math

import numpy as np
from numpy.typing import ArrayLike

from episode_core.arrays import Bytes, Floats, Ints, Mask
from episode_core.config import Body
from episode_core.depth import VOXEL_M, depth_margin_m, shares_voxel, surface_points
from episode_core.grid import Cell, FloorMap
from episode_core.messages import DepthImage, Observation

RANGE_M = 7.0  # further out, depth puts the floor and door frames too far from where they are
_BLOCK = 16  # cells
_SAME_SURFACE_M = 0.1
_SAME_SPOT_M = 0.02
_TRUSTED_M = 2.5  # from this near, a view overrules any other
_MUCH_NEARER = 0.8
_FLOOR_NOISE_PER_M = 0.02  # beyond the trusted range
_PROBE_FRACTIONS = (0.7, 0.35, 0.1, 0.0)  # of the way up from the climb to the top of the body
_WALKABLE_PROBES = 3
_NEAR_FLOOR_M, _FLOOR_SAMPLES = 0.3, 40


class SeenMap:
    """Surfaces are kept as points, so that a better view can take back a floater or a passer-by.

    The grid grows with the walk: an index holds only until the next `update`.
    """

    def __init__(self, body: Body) -> None:
        self._body = body
        self._trail: list[tuple[float, float]] = []
        self._corner = np.zeros(2, dtype=np.int64)  # of the grid, in cells from the origin of `map`
        self._surfaces: Floats = np.empty((0, 4))  # x, y, z, and the range that each was seen from
        self._from_here = 0  # how many of the last surfaces were seen from the present spot
        self._eye_m = body.camera_height_m
        self._floor: FloorMap | None = None
        self._roughness_m: list[float] = []
        self.haze_m = 0.0  # how high the floor itself reads; nothing lower is kept
        self._probes_m = [
            body.climb_m + fraction * (body.height_m - body.climb_m)
            for fraction in _PROBE_FRACTIONS
        ]
        # Per cell, how many of the probe heights, counted from the top, were seen to be empty.
        self._cleared: Bytes = np.zeros((1, 1), dtype=np.uint8)

    @property
    def trail(self) -> Floats:
        """(N, 2) where the robot has stood, in order."""
        return np.reshape(self._trail, (-1, 2))

    @property
    def obstacles(self) -> Floats:
        """(N, 3) surface points that the body would hit."""
        return self._surfaces[:, :3]

    @property
    def obstacle_cells(self) -> Ints:
        """(N, 2) the row and column of each of `obstacles` in `floor`."""
        _ = self.floor
        return self._surface_cells

    @property
    def glimpsed(self) -> Mask:
        """The cells of `floor` that were in view at any height, if only over a sofa's back."""
        glimpsed: Mask = (self._cleared > 0) | (self.floor.cells != Cell.UNKNOWN)
        return glimpsed

    @property
    def bare(self) -> Mask:
        """The cells that some view showed to be empty just above the climb."""
        bare: Mask = self._cleared == len(self._probes_m)
        return bare

    @property
    def floor(self) -> FloorMap:
        """FLOOR is what was seen to be empty down to the ground, or walked on."""
        if self._floor is None:
            cells = (self._cleared >= _WALKABLE_PROBES).astype(np.uint8) * np.uint8(Cell.FLOOR)
            floor = self._grid(cells)
            index = self._surface_cells = floor.index(self._surfaces[:, :2])
            cells[tuple(index.T)] = Cell.LOW
            at_eye_level = self._surfaces[:, 2] > min(self._eye_m, self._body.height_m) - 0.1
            cells[tuple(index[at_eye_level].T)] = Cell.WALL
            self._floor = floor
        return self._floor

    def update(self, observation: Observation) -> None:
        xy = observation.pose.xy
        self._floor, self._eye_m = None, float(observation.map_from_camera[2, 3])
        self.cover(observation.map_from_camera[:2, 3], RANGE_M + 2 * VOXEL_M)
        if not self._trail or math.dist(self._trail[-1], xy) > _SAME_SPOT_M:
            self._clear_walk(self._trail[-1] if self._trail else xy, xy)
            self._trail.append(xy)
            self._from_here = 0
        self._gauge_floor(observation)
        self._replace_surfaces(observation)
        self._clear_view(observation)

    def forget_obstacles(self) -> None:
        self._cleared[self.floor.cells > Cell.FLOOR] = 0
        self._surfaces, self._from_here, self._floor = self._surfaces[:0], 0, None

    def cover(self, xy: ArrayLike, radius_m: float) -> None:
        """Grow the grid, by whole blocks, until it holds a disc."""
        disc = np.asarray(xy)[::-1] + np.array([[-radius_m], [radius_m]])
        low, high = np.floor(disc / (VOXEL_M * _BLOCK)).astype(np.int64) * _BLOCK
        high += _BLOCK
        if self._cleared.size == 1:
            self._corner = low
        short = np.column_stack([self._corner - low, high - self._corner - self._cleared.shape])
        if short.max() > 0:
            padding = np.maximum(short, 0)
            self._cleared, self._floor = np.pad(self._cleared, padding), None
            self._corner = self._corner - padding[:, 0]

    def _grid(self, cells: Bytes) -> FloorMap:
        y, x = (self._corner * VOXEL_M).tolist()
        return FloorMap(cells, (x, y), VOXEL_M)

    def _gauge_floor(self, image: DepthImage) -> None:
        """Large gaussians make a plain floor's depth lumpy; so does a cheap depth camera."""
        stride = max(1, len(image.depth) // _FLOOR_SAMPLES)
        rows, columns = np.indices(image.depth.shape, sparse=True)
        across = (columns[:, ::stride] + 0.5 - image.K[0, 2]) / image.K[0, 0]
        down = (rows[::stride] + 0.5 - image.K[1, 2]) / image.K[1, 1]
        x, y, z, eye_m = image.map_from_camera[2]
        depth = image.depth[::stride, ::stride]
        heights_m = eye_m + np.where(depth < 3.5, depth, np.nan) * (x * across + y * down + z)
        heights_m = heights_m[np.abs(heights_m) < _NEAR_FLOOR_M]
        if len(heights_m) > 2 * _FLOOR_SAMPLES:
            # The lower half of the heights is nearly free of furniture.
            low_m, middle_m = np.percentile(heights_m, [15, 50])
            self._roughness_m = [*self._roughness_m[-50:], middle_m + 2.5 * (middle_m - low_m)]
            self.haze_m = min(float(np.percentile(self._roughness_m, 40)), _NEAR_FLOOR_M)

    def _replace_surfaces(self, image: Observation) -> None:
        """A view takes back what it sees through, and redraws what it sees much better."""
        new, old, eye = self._surfaces_in(image), self._surfaces, image.map_from_camera[:2, 3]
        now_m = np.hypot(old[:, 0] - eye[0], old[:, 1] - eye[1])
        gone = now_m <= np.maximum(old[:, 3], _TRUSTED_M)
        # A splat's depth shifts as the camera turns. Views from one spot must not undo each other.
        gone[max(len(old) - self._from_here, 0) :] = False
        is_better = now_m[gone] <= np.maximum(_MUCH_NEARER * old[gone, 3], _TRUSTED_M)
        least_m = np.where(is_better, -_SAME_SURFACE_M, 3 * _SAME_SURFACE_M)
        gone[gone] = depth_margin_m(image, old[gone, :3]) > least_m
        gone |= self._under_body(old, image)
        new = new[~self._under_body(new, image)]
        near = ~gone & (now_m <= RANGE_M + VOXEL_M)
        known = shares_voxel(new, old[near])
        self._surfaces = np.concatenate([old[~gone], new[~known]])
        self._from_here += np.count_nonzero(~known)

    def _under_body(self, surfaces: Floats, image: Observation) -> Mask:
        x, y = image.pose.xy
        under: Mask = (surfaces[:, 0] - x) ** 2 + (surfaces[:, 1] - y) ** 2 < self._body.radius_m**2
        return under

    def _surfaces_in(self, image: DepthImage) -> Floats:
        body, eye = self._body, image.map_from_camera[:2, 3]
        near = surface_points(image, _TRUSTED_M, body.climb_m, body.height_m)
        # Far away a voxel gets too few pixels to count as a surface: halve the world to double it.
        halved = DepthImage(image.depth, image.K, image.map_from_camera / 2)
        far = 2 * surface_points(halved, RANGE_M, body.climb_m / 2, body.height_m / 2)
        ahead_m = (far - image.map_from_camera[:3, 3]) @ image.map_from_camera[:3, 2]
        points = np.concatenate([near, far[ahead_m > _TRUSTED_M - VOXEL_M]])
        range_m = np.linalg.norm(points[:, :2] - eye, axis=1)
        lowest_m = self.haze_m + _FLOOR_NOISE_PER_M * np.maximum(range_m - _TRUSTED_M, 0)
        return np.column_stack([points, range_m])[(range_m <= RANGE_M) & (points[:, 2] > lowest_m)]

    def _clear_view(self, image: Observation) -> None:
        eye, heading = image.map_from_camera[:2, 3], image.map_from_camera[:2, 2]
        window, x, y = self._window(eye, RANGE_M)
        right, up = x - eye[0], (y - eye[1])[:, None]
        ahead = (right**2 <= RANGE_M**2 - up**2) & (right * heading[0] > -up * heading[1])
        row, column = np.nonzero(ahead & (self._cleared[window] < len(self._probes_m)))
        cleared = self._cleared[window][row, column]
        probes = np.column_stack([x[column], y[row], x[column]])
        for count, height_m in enumerate(self._probes_m, start=1):
            if count <= _WALKABLE_PROBES:
                height_m = max(height_m, 1.5 * self.haze_m)
            probes[:, 2] = height_m
            cleared[(depth_margin_m(image, probes) > 0) & (cleared < count)] = count
        self._cleared[window][row, column] = cleared

    def _clear_walk(self, start: tuple[float, float], end: tuple[float, float]) -> None:
        count = 2 + int(min(math.dist(start, end), RANGE_M) / (2 * VOXEL_M))
        radius_m = self._body.radius_m + VOXEL_M
        for xy in np.linspace(start, end, count):
            window, x, y = self._window(xy, radius_m)
            under = (x - xy[0]) ** 2 + (y[:, None] - xy[1]) ** 2 <= radius_m**2
            self._cleared[window][under] = len(self._probes_m)

    def _window(self, xy: Floats, radius_m: float) -> tuple[tuple[slice, slice], Floats, Floats]:
        """The cells around a disc, with the x of each column and the y of each row."""
        grid = self._grid(self._cleared)
        low = np.maximum(grid.index(xy - radius_m), 0)
        high = np.minimum(grid.index(xy + radius_m) + 1, self._cleared.shape)
        rows, columns = np.arange(low[0], high[0]), np.arange(low[1], high[1])
        x = (columns + 0.5) * VOXEL_M + grid.origin_xy[0]
        y = (rows + 0.5) * VOXEL_M + grid.origin_xy[1]
        return np.s_[low[0] : high[0], low[1] : high[1]], x, y
