import math
import random
from dataclasses import replace

import numpy as np
import pytest

from episode_core.config import Body
from episode_core.geometry import Pose
from episode_core.messages import Clamp, DepthImage, Verb
from episode_judge.pose_check import pose_fault
from nav_executor.guard import DepthGuard
from nav_executor.simulated import SimulatedBase
from support.boxes import BoxWorld, box


def base_in(world, start=(1, 3, 0), **settings):
    spec = world.spec(instruction="walk", start=start, settings=settings)
    return SimulatedBase(spec.task, spec.floor, spec.start)


def drive(world, base, *verbs):
    return [base.execute(verb, world.observe(base.pose)) for verb in verbs][-1]


def test_a_step_is_a_fraction_of_the_diagonal_and_a_turn_is_30_degrees():
    world = BoxWorld()
    base = base_in(world)
    assert drive(world, base, Verb.FORWARD).pose.xy == pytest.approx((1.3, 3))
    assert drive(world, base, Verb.BACK).pose.xy == pytest.approx((1, 3))
    assert drive(world, base, Verb.TURN_LEFT).pose.yaw_rad == pytest.approx(math.pi / 6)
    assert drive(world, base, *[Verb.TURN_RIGHT] * 2).pose.yaw_rad == pytest.approx(-math.pi / 6)
    before = base.pose
    assert drive(world, base, Verb.STOP).pose == before


def test_pitch_is_bounded_and_never_changes_height():
    world = BoxWorld()
    base = base_in(world)
    step = drive(world, base, *[Verb.LOOK_DOWN] * 3)
    assert (step.clamp, step.moved) == (Clamp.PITCH_LIMIT, 0)
    assert step.pose.pitch_rad == pytest.approx(math.radians(-60))
    pose = drive(world, base, Verb.FORWARD).pose
    assert (pose.x, pose.z) == pytest.approx((1.3, 0))


def test_without_a_tilt_joint_looking_is_not_done():
    world = BoxWorld()
    step = drive(world, base_in(world, can_tilt=False), Verb.LOOK_UP)
    assert (step.clamp, step.moved, step.pose.pitch_rad) == (Clamp.NO_TILT, 0, 0)


@pytest.mark.parametrize(
    "obstacle",
    [
        box("wall", 4, 0, 4.1, 6),
        box("low table, which leaves the view", 4, 2.5, 5, 3.5, 0.25, 0.3),
        box("shelf at head height", 4, 2, 4.5, 4, 1.25, 1.5),
        box("post at the shoulder", 4, 3.12, 4.05, 3.3),
        box("thin pole", 4, 2.99, 4.02, 3.01),
    ],
    ids=lambda obstacle: obstacle.label,
)
def test_depth_alone_stops_the_body_short_of_an_obstacle(obstacle):
    world, guard, pose = BoxWorld(obstacle, pixels=(320, 240)), DepthGuard(Body(), 0.3), Pose(1, 3)
    for _ in range(12):
        guard.observe(world.observe(pose))
        distance_m, clamp = guard.allow(pose, 0.3)
        pose = pose.advanced(distance_m)
    assert clamp == Clamp.DEPTH
    low, high = obstacle.corners.min(axis=0)[:2], obstacle.corners.max(axis=0)[:2]
    assert 0.18 < math.dist(pose.xy, np.clip(pose.xy, low, high)) < 0.27


def test_low_points_stop_it_where_the_map_agrees_and_are_haze_where_it_does_not():
    low = box("low", 4, 2.5, 5, 3.5, 0, 0.3)
    for mapped, clamp in (([low], Clamp.DEPTH), ([], Clamp.NONE)):
        world = BoxWorld(low, mapped=mapped)
        assert drive(world, base_in(world), *[Verb.FORWARD] * 11).clamp == clamp


def test_a_point_inside_the_body_is_fog_in_a_capture_and_blocks_a_real_robot():
    world, pose = BoxWorld(box("fog", 1.1, 2.95, 1.12, 3.05, 1, 1.3), mapped=[]), Pose(1, 3)
    for capture, clamp in ((world.place.floor, Clamp.NONE), (None, Clamp.DEPTH)):
        guard = DepthGuard(Body(), 0.25, capture)
        guard.observe(world.observe(pose))
        assert guard.allow(pose, 0.25)[1] == clamp


def test_a_rug_a_lintel_and_door_posts_do_not_stop_it():
    world = BoxWorld(
        box("rug", 2, 2, 3, 4, 0, 0.03),
        box("lintel", 3, 0, 3.1, 6, 1.4, 2.5),
        box("post", 3, 0, 3.1, 2.75),
        box("post", 3, 3.25, 3.1, 6),
    )
    assert drive(world, base_in(world), *[Verb.FORWARD] * 10).pose.x == pytest.approx(4)


def test_what_is_no_longer_there_is_forgotten():
    full, empty = BoxWorld(box("person", 1.4, 2.8, 1.6, 3.2, 1.1, 1.8), mapped=[]), BoxWorld()
    base = base_in(full)
    assert drive(full, base, Verb.FORWARD).clamp == Clamp.DEPTH
    assert drive(empty, base, Verb.FORWARD).clamp == Clamp.NONE


def forward_with_invalid(pixels, invalid=np.nan):
    world = BoxWorld(pixels=(640, 480))
    base = base_in(world)
    image = world.observe(base.pose)
    image.depth[pixels] = invalid
    return base.execute(Verb.FORWARD, image)


@pytest.mark.parametrize("invalid", [np.nan, 0, -np.inf])
@pytest.mark.parametrize("pixels", [np.s_[:], np.s_[220:260, 300:340], np.s_[:, 400:425]])
def test_a_hole_ahead_is_not_free_space(pixels, invalid):
    step = forward_with_invalid(pixels, invalid)
    assert (step.clamp, step.moved) == (Clamp.HOLE, 0)


def test_speckle_and_holes_off_the_way_do_not_block_but_mostly_holes_do():
    noise = np.random.default_rng(0).random((480, 640))
    for pixels in (noise < 0.05, np.s_[:, :150], np.s_[:120]):
        assert forward_with_invalid(pixels).clamp == Clamp.NONE
    assert forward_with_invalid(noise < 0.6).clamp == Clamp.HOLE


def test_a_hole_above_the_horizon_is_sky_in_a_capture_and_blocks_a_real_robot():
    assert forward_with_invalid(np.s_[:265]).clamp == Clamp.NONE
    assert forward_with_invalid(np.s_[:300]).clamp == Clamp.HOLE
    image, guard = BoxWorld().observe(Pose(1, 3)), DepthGuard(Body(), 0.3)
    image.depth[:60] = np.nan
    guard.observe(image)
    assert guard.allow(Pose(1, 3), 0.3) == (0, Clamp.HOLE)


def test_the_map_cuts_what_depth_missed_and_that_is_a_collision():
    glass = box("glass", 2, 0, 2.05, 6)
    world = BoxWorld(mapped=[glass])
    step = drive(world, base_in(world), *[Verb.FORWARD] * 4)
    assert step.clamp == Clamp.MAP
    assert step.pose.x < 2 - 0.17
    step = drive(world, base_in(world), *[Verb.BACK] * 4)
    assert step.clamp == Clamp.MAP
    assert step.pose.x > 0.17


@pytest.mark.parametrize("step_m", [0.25, 1.5])
def test_thousands_of_blind_random_verbs_never_leave_the_floor(step_m):
    world = BoxWorld(box("thin wall", 5, 0, 5.05, 6), box("sofa", 2, 2, 3, 4, 0, 0.8))
    spec = world.spec(instruction="walk", settings={"step_m": step_m})
    base = SimulatedBase(spec.task, spec.floor, spec.start)
    blind = DepthImage(np.full((12, 16), 50, np.float32), world.K / [[10], [10], [1]], np.eye(4))
    collisions = 0
    for verb in random.Random(0).choices(list(Verb), [6, 2, 2, 2, 1, 1, 1], k=4000):
        before = base.pose
        step = base.execute(verb, replace(blind, map_from_camera=before.map_from_camera(1.2)))
        assert pose_fault(spec, before, verb, step.pose) is None
        assert 0.15 < step.pose.x < 4.85
        collisions += step.clamp == Clamp.MAP
    assert collisions > 100
