"""How far depth lets the body move."""

import math

import cv2
import numpy as np

from episode_core.arrays import Floats
from episode_core.config import Body
from episode_core.depth import depth_margin_m, shares_voxel, surface_points
from episode_core.geometry import Pose
from episode_core.grid import FloorMap
from episode_core.messages import Clamp, DepthImage
from nav_executor.points import contact_m, joined, off_open_floor

_GAP_M = 0.05  # left between the body and what stops it
_MEMORY_M = 2.2  # beyond a step; a level camera 1.2 m high loses the floor at 1.6 m
_SAME_SURFACE_M = 0.1
_HAZE_SHARE = 0.5  # of the camera's height: a floor whose depth reads up to half too short
_PROBE_M = 0.0075  # three probes across make a hole: wider than speckle, thinner than a pole
_SKY_DIP_RAD = math.radians(6)  # a hole this far above the horizon may reach as far below it
_BORDER = 0.12  # of a real image, each side: a stereo camera's blind band, and its nearest floor
_LOOK_AHEAD_M = 0.25  # nearer, a real camera sees the body's cross-section through its border
_BLIND_SHARE = 0.9


class DepthGuard:
    """Remembers the obstacles nearby, since a low one leaves the view before it is reached."""

    def __init__(
        self,
        body: Body,
        step_m: float,
        capture: FloorMap | None = None,
        max_hole_m: float | None = None,
    ) -> None:
        """Give a `capture`'s map to excuse what a splat shows and a real room does not.

        Its sky is empty, so a hole above the horizon does not block. Large gaussians lift the
        depth of a plain floor, so a low point does not block where the map has open floor. And a
        point inside the body is fog, which would block every way out.

        Give `max_hole_m` for a real camera's stream. The border of its images then neither blocks
        by its holes nor clears memory, which would wear an obstacle away as it slid out of view.
        """
        self._is_real = max_hole_m is not None
        self._hole = np.ones((round(max_hole_m / _PROBE_M) if max_hole_m else 3,) * 2, np.uint8)
        self._body, self._capture = body, capture
        self._range_m = step_m + body.radius_m + _MEMORY_M
        self._image: DepthImage | None = None
        self._points: Floats = np.empty((0, 3))
        top_m = min(body.height_m, body.camera_height_m) if capture else body.height_m
        self._probes = np.meshgrid(
            np.arange(-body.radius_m, body.radius_m, _PROBE_M),
            np.arange(body.climb_m, max(top_m, body.climb_m + _PROBE_M), _PROBE_M),
        )

    def observe(self, image: DepthImage) -> None:
        """What the image shows replaces what was remembered there."""
        seen = surface_points(image, self._range_m, self._body.climb_m, self._body.height_m)
        if floor := self._capture:
            haze_m = _HAZE_SHARE * self._body.camera_height_m
            seen = off_open_floor(
                seen, floor.clearance_m, floor.origin_xy, floor.resolution_m, haze_m
            )
        if self._is_real:
            image = _without_border(image)
        old, (x, y) = self._points, image.map_from_camera[:2, 3].tolist()
        stale = (depth_margin_m(image, old) > -_SAME_SURFACE_M) | shares_voxel(old, seen)
        self._image, self._points = image, joined(seen, old, stale, x, y, 1.5 * self._range_m)

    def allow(self, pose: Pose, distance_m: float) -> tuple[float, Clamp]:
        """The part of a straight move, negative for reverse, that is free; and what cut it."""
        sign = math.copysign(1.0, distance_m)
        way = float(pose.x), float(pose.y), pose.yaw_rad + math.pi * (sign < 0)
        fog_m = self._body.radius_m if self._capture else 0.0
        free_m = max(0.0, contact_m(self._points, *way, self._body.radius_m, fog_m) - _GAP_M)
        allowed_m = min(abs(distance_m), free_m)
        if sign > 0 and allowed_m > 0 and self._hole_ahead(pose, allowed_m):
            return 0.0, Clamp.HOLE
        return sign * allowed_m, Clamp.DEPTH if free_m < abs(distance_m) else Clamp.NONE

    def _hole_ahead(self, pose: Pose, distance_m: float) -> bool:
        """Whether depth is invalid over the body's cross-section at the end of the move.

        A hole hides its whole ray, so no part of such a move is known to be free.
        """
        if self._image is None or self._image.depth.min() > 0:  # NaN makes the minimum NaN
            return False
        if self._is_real:
            if np.mean(self._image.depth[::4, ::4] > 0) < 1 - _BLIND_SHARE:
                return True  # a covered lens, wherever it points
            distance_m = max(distance_m, _LOOK_AHEAD_M)
        reach_m = distance_m + self._body.radius_m
        front = pose.advanced(reach_m)
        aside, up = self._probes
        x, y = front.x - aside * math.sin(pose.yaw_rad), front.y + aside * math.cos(pose.yaw_rad)
        margin = depth_margin_m(self._image, np.stack([x, y, up], axis=-1).reshape(-1, 3))
        holes = np.isnan(margin).reshape(up.shape).astype(np.uint8)
        if self._capture:  # seen from indoors, the sky dips under the horizon
            eye_m, dip_m = self._body.camera_height_m, reach_m * math.tan(_SKY_DIP_RAD)
            above = np.stack([x[0], y[0], np.full(len(x[0]), eye_m + dip_m)], axis=-1)
            holes[(up > eye_m - dip_m) & np.isnan(depth_margin_m(self._image, above))] = 0
        wide = cv2.erode(holes, self._hole, borderValue=(0,)).any()
        return bool(wide or 2 * np.count_nonzero(holes) > np.count_nonzero(margin != -np.inf))


def _without_border(image: DepthImage) -> DepthImage:
    rows, columns = (round(_BORDER * size) for size in image.depth.shape)
    inner = np.ascontiguousarray(image.depth[rows : -rows or None, columns : -columns or None])
    K = image.K - np.array([[0, 0, columns], [0, 0, rows], [0, 0, 0]])
    return DepthImage(inner, K, image.map_from_camera)
