import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from episode_core.config import load_config
from episode_core.geometry import Pose
from episode_core.messages import DepthImage
from nav_executor.simulated import SimulatedBase
from splat_lab.loop import run_episode
from support.boxes import BoxWorld, box
from support.true_sight import TrueSight, with_sight
from vlm_policy.panels import SHEET_SIZE
from vlm_policy.seeker import NearestFrontier, Seeker

CONFIG = load_config("objectnav")
PARTITION, BED = box("partition", 3, 0, 3.1, 3), box("bed", 5, 0.1, 6.4, 1.1, z1=0.6)
TWO_ROOMS = BoxWorld(PARTITION, BED, size=(6.5, 4))


def walk(world, preset="objectnav", settings=None, goal=(5, 2, 0)):
    return run_episode(world, world.spec(preset, settings, goal=goal), Seeker(CONFIG))


def search(sight, instruction="Find the bed.", policy_class=Seeker, preset="objectnav"):
    policy = with_sight(policy_class, CONFIG, sight)
    spec = TWO_ROOMS.spec(preset, target="bed", instruction=instruction)
    return run_episode(TWO_ROOMS, spec, policy), policy


@pytest.mark.parametrize("preset", ["article", "objectnav"])
def test_it_walks_around_a_wall_to_a_point(preset):
    result = walk(TWO_ROOMS, preset)
    assert (result["outcome"], result["collisions"]) == ("arrived", 0)
    assert result["spl"] > 0.7
    assert result["policy"]["model"] is None


def test_it_does_not_stop_behind_a_wall_from_the_goal():
    assert walk(TWO_ROOMS, goal=(3.5, 1, 0))["outcome"] == "arrived"


def test_it_looks_down_before_it_meets_what_is_low_and_near():
    result = walk(BoxWorld(box("step", 1.6, 0.5, 1.9, 1.7, z1=0.3), size=(6.5, 4)))
    assert (result["outcome"], result["collisions"]) == ("arrived", 0)


def test_it_learns_where_it_is_blocked_by_glass_that_depth_misses():
    result = walk(BoxWorld(size=(6.5, 4), mapped=[box("glass", 3, 0, 3.1, 2)]), goal=(5, 1, 0))
    assert result["outcome"] == "arrived"
    assert 0 < result["collisions"] < 12


def test_a_far_goal_is_reached_in_stages():
    policy, hall = Seeker(CONFIG), BoxWorld(size=(9, 2))
    policy.reset(replace(hall.spec(goal=(8, 1, 0)).task, goal_xy=(5000.0, 1.0)))
    policy.act(hall.observe(Pose(1, 1)))
    assert max(policy.reasoning().seen.cells.shape) < 1000


def test_it_arrives_on_a_sloppy_base_with_a_low_fixed_camera_and_speckled_depth():
    spec = TWO_ROOMS.spec("objectnav", {"can_tilt": False}, goal=(5, 2, 0))
    policy, random, step = Seeker(CONFIG), np.random.default_rng(0), None
    base = SimulatedBase(spec.task, spec.floor, spec.start)
    policy.reset(spec.task)
    for count in range(150):
        mount = replace(base.pose.advanced(0.1), z=-0.9)
        # The world's ceiling and floor are set by the camera's usual height, so mend the floor.
        view = TWO_ROOMS.observe(mount, count, step)
        down = (np.arange(120)[:, None] + 0.5 - view.K[1, 2]) / view.K[1, 1]
        depth = np.minimum(view.depth, np.where(down > 0, 0.3 / np.abs(down), np.inf))
        depth[random.random(depth.shape) < 0.05] = np.nan
        view = replace(view, depth=depth.astype(np.float32), pose=base.pose)
        if (verb := policy.act(view)) == "stop":
            break
        step = base.execute(verb, DepthImage(view.depth, view.K, view.map_from_camera))
        assert step.clamp not in ("map", "no_tilt")
        base.pose = base.pose.turned(random.normal(0, math.radians(3)))
    assert verb == "stop"
    assert base.pose.distance_to((5, 2)) <= 1


@pytest.mark.parametrize("policy_class", [Seeker, NearestFrontier])
def test_it_finds_a_thing_in_another_room_and_shows_why(policy_class):
    sight = TrueSight([BED])
    result, policy = search(sight, policy_class=policy_class)
    assert (result["outcome"], result["verbs"][-1]) == ("arrived", "stop")
    assert sight.looks < result["steps"] / 3
    assert policy.note.startswith("beside the bed")
    assert [s.label for s in policy.reasoning().sightings if s.confirmed] == ["bed"]
    assert policy.panels().shape[1::-1] == SHEET_SIZE


def test_it_walks_to_a_thing_that_it_sees_beyond_the_edge_of_its_map():
    wardrobe = box("wardrobe", 12, 0, 13, 2, z1=2)
    hall = BoxWorld(wardrobe, size=(13, 2))
    policy = with_sight(Seeker, CONFIG, TrueSight([wardrobe], range_m=20))
    result = run_episode(hall, hall.spec("objectnav", target="wardrobe"), policy)
    assert result["arrived"] and result["spl"] > 0.9


def test_it_looks_behind_itself_before_it_sets_out_for_a_far_one():
    ahead, behind = box("bed", 11, 0, 12, 2, z1=0.9), box("bed", 0, 0, 0.6, 2, z1=0.9)
    hall = BoxWorld(ahead, behind, size=(12, 2))
    policy = with_sight(Seeker, CONFIG, TrueSight([ahead, behind], range_m=20))
    spec = replace(hall.spec("objectnav", target="bed"), start=Pose(3.5, 1))
    result = run_episode(hall, spec, policy)
    assert result["arrived"] and result["walked_m"] < 3


def test_it_goes_no_nearer_to_a_thing_that_is_plainly_within_reach():
    lamp = box("lamp", 5, 0.9, 5.2, 1.1, z1=1.4)
    hall = BoxWorld(lamp, size=(6, 2))
    policy = with_sight(Seeker, CONFIG, TrueSight([lamp]))
    result = run_episode(hall, hall.spec("objectnav", target="lamp"), policy)
    assert result["arrived"] and result["final_distance_m"] > 0.6


def test_a_second_episode_repeats_the_first():
    first, policy = search(TrueSight([BED]), preset="article")
    spec = TWO_ROOMS.spec(target="bed", instruction="Find the bed.")
    assert run_episode(TWO_ROOMS, spec, policy)["path"] == first["path"]
    assert first["arrived"]


def test_it_never_stops_for_a_weak_likeness_and_rests_the_detector_once_it_gives_up():
    sight = TrueSight([BED], score=-1.5)
    result, policy = search(sight)
    assert result["outcome"] == "stalled"
    assert policy.note.startswith("no bed found")
    assert sight.looks < 30


def test_an_instruction_that_names_nothing_is_a_fault():
    result, _ = search(TrueSight([]), instruction="please go")
    assert result["outcome"] == "policy_error"
    assert "names nothing" in result["detail"]


def test_it_stops_at_a_goal_whose_region_is_a_sliver():
    bed = box("bed", 3, 0, 6.5, 4, z1=0.6)
    result = walk(BoxWorld(bed, size=(6.5, 4)), goal=(3.76, 2, 0))
    assert result["outcome"] == "arrived"


class Foggy(BoxWorld):
    """Each view from the start shows a wall around it, but for a slit along -Y."""

    def observe(self, pose, *args):
        view = super().observe(pose, *args)
        if pose.distance_to((1, 2)) > 0.1:
            return view
        is_slit = (np.abs(np.arange(160) - 80) < 20) & (math.sin(pose.yaw_rad) < -0.99)
        return replace(view, depth=np.where(is_slit, view.depth, np.minimum(view.depth, 0.6)))


def test_it_walks_out_of_fog_that_walls_it_in():
    world = Foggy(BED, size=(6.5, 4))
    spec = world.spec("objectnav", target="bed", start=(1, 2, 0))
    assert run_episode(world, spec, with_sight(Seeker, CONFIG, TrueSight([BED])))["arrived"]


def test_a_goal_point_imports_no_torch():
    script = (
        "import sys; sys.path[:0] = sys.argv[1:]\n"
        "from episode_core.config import Config\n"
        "from support.views import TASK, VIEW\n"
        "from vlm_policy.seeker import Seeker\n"
        "policy = Seeker(Config()); policy.reset(TASK); policy.act(VIEW); policy.panels()\n"
        "sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, *sys.path], check=True)
