"""The simulator node: it resolves tasks in its capture, and renders one frame for each turn."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from episode_core.config import TaskEntry
from episode_core.errors import BadInput
from episode_core.geometry import transform
from episode_core.messages import Observation
from episode_core.resolve import resolve
from episode_core.ros import conversions, topics
from episode_core.ros.images import image_msg, info_msg
from episode_core.ros.interfaces import ResolveTask, msg
from episode_core.ros.node import GraphNode, describe, run
from episode_core.ros.parameters import declare_group
from episode_core.ros.stamps import header, now_ns, to_ns
from episode_core.ros.standard import cloud_msg, map_msg
from splat_sim.cloud import scene_cloud
from splat_sim.support import Support
from splat_sim.world import World


class SimulatorNode(GraphNode):
    role = "simulator"
    in_lockstep = True

    def __init__(self) -> None:
        super().__init__()
        self._home = declare_group(self, TaskEntry(), "capture", "objects")
        self._loaded: tuple[Path | None, ...] = ()
        self._episode = 0
        self._camera = {topic: self.publisher(topic) for topic in topics.CAMERA}
        self._map, self._cloud = self.publisher(topics.MAP), self.publisher(topics.SCENE_CLOUD)
        self._support_image = self.publisher(topics.SUPPORT)
        self.subscribe(topics.TURN, self._on_turn)
        self.create_service(ResolveTask, topics.RESOLVE_TASK, self._resolve)

    def prepare(self) -> None:
        with self.working():
            self._load(self._home)

    def _load(self, entry: TaskEntry) -> None:
        files = (entry.capture, entry.objects)
        wanted = tuple(Path(file).expanduser().resolve() if file else None for file in files)
        if wanted != self._loaded:
            self.world, self._loaded = World(entry.capture, self.config, entry.objects), wanted
            self._support = Support(self.world.scene)
            self._map.publish(map_msg(self.world.place.floor, now_ns()))
            self._cloud.publish(cloud_msg(scene_cloud(self.world.scene), now_ns()))

    def _resolve(
        self, request: ResolveTask.Request, response: ResolveTask.Response
    ) -> ResolveTask.Response:
        self._episode = request.episode
        try:
            entry = conversions.entry_from(request.task)
            if not entry.capture:
                objects = entry.objects or self._home.objects
                entry = replace(entry, capture=self._home.capture, objects=objects)
            with self.working():
                self._load(entry)
                entry = self._in_file_frame(entry) if request.task.in_map else entry
                spec = resolve(entry, self.world.place, self.config)
            response.spec = conversions.spec_msg(spec, request.episode)
        except (BadInput, OSError) as error:
            response.error = describe(error)
        return response

    def _in_file_frame(self, entry: TaskEntry) -> TaskEntry:
        file_from_map = np.linalg.inv(self.world.place.map_from_file)
        return replace(
            entry,
            goal=entry.goal and tuple(transform(file_from_map, entry.goal).tolist()),
            start=entry.start and tuple(transform(file_from_map, entry.start).tolist()),
            heading=entry.heading and tuple((file_from_map[:3, :3] @ entry.heading).tolist()),
        )

    def _on_turn(self, turn: msg.Turn) -> None:
        if turn.episode == self._episode:
            with self.working():
                observation = self.world.observe(conversions.pose_from(turn.pose))
            self._publish(observation, to_ns(turn.header.stamp))
            if self._support_image.get_subscription_count():
                self._publish_support(observation, to_ns(turn.header.stamp))

    def _publish(self, observation: Observation, stamp_ns: int) -> None:
        stamped = header(stamp_ns, topics.OPTICAL_FRAME)
        height, width = observation.depth.shape
        info = info_msg(observation.K, width, height, stamped)
        camera = self._camera
        camera[topics.DEPTH_INFO].publish(info)
        camera[topics.DEPTH].publish(image_msg(observation.depth, "32FC1", stamped))
        camera[topics.COLOR].publish(image_msg(observation.rgb, "rgb8", stamped))
        camera[topics.CONFIDENCE].publish(image_msg(observation.confidence, "mono8", stamped))
        camera[topics.COLOR_INFO].publish(info)

    def _publish_support(self, observation: Observation, stamp_ns: int) -> None:
        """After the frame, so that no policy waits for it."""
        height, width = observation.depth.shape
        viewmat = self.world.viewmat(observation.pose)
        with self.working():  # the first one of a capture reads all its poses
            image = self._support.render(viewmat, observation.K, width, height)
        stamped = header(stamp_ns, topics.OPTICAL_FRAME)
        self._support_image.publish(image_msg(image, "mono8", stamped))


def main() -> int:
    return run(SimulatorNode)


if __name__ == "__main__":
    sys.exit(main())
