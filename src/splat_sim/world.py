"""A prepared capture, seen through the robot's camera."""

from pathlib import Path

import cv2
import numpy as np

from episode_core.arrays import Floats
from episode_core.config import Config
from episode_core.geometry import Pose, intrinsics
from episode_core.messages import Observation, Step
from splat_sim.capture.scene import prepare
from splat_sim.render import Frame, Renderer


class World:
    """It holds nothing of an episode, so many can share it."""

    def __init__(
        self, capture: str | Path | None, config: Config, objects: str | Path | None = None
    ) -> None:
        self.config = config
        self.scene = prepare(capture, config.capture, config.body, objects)
        self.place = self.scene.place
        camera = config.camera
        self.renderer = Renderer(self.scene.packed, camera.backend, camera.threads)
        self.K = intrinsics(camera.width, camera.height, camera.fov_deg)

    def viewmat(self, pose: Pose) -> Floats:
        """File frame to camera. It carries the capture's scale, so depth is in metres."""
        rows = pose.map_from_camera(self.config.body.camera_height_m).tolist()[:3]
        *axes, (x, y, z) = zip(*rows, strict=True)  # as floats, since NumPy's inverse takes 0.1 ms
        camera_from_map = [(a, b, c, -a * x - b * y - c * z) for a, b, c in axes]
        viewmat: Floats = np.dot([*camera_from_map, (0, 0, 0, 1)], self.place.map_from_file)
        return viewmat

    def render(self, pose: Pose) -> Frame:
        camera = self.config.camera
        return self.renderer.render(self.viewmat(pose), self.K, camera.width, camera.height)

    def observe(
        self, pose: Pose, step: int = 0, last_step: Step | None = None, frame: Frame | None = None
    ) -> Observation:
        """The view from `pose`. Pass its `frame` if a batch has rendered it already."""
        frame = self.render(pose) if frame is None else frame
        return Observation(
            depth=frame.depth,
            K=self.K,
            map_from_camera=pose.map_from_camera(self.config.body.camera_height_m),
            rgb=frame.rgb,
            confidence=np.asarray(cv2.convertScaleAbs(frame.alpha, alpha=255)),
            pose=pose,
            step=step,
            last_step=last_step,
        )
