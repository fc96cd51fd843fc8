import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import dijkstra

from episode_core.config import Body
from episode_core.objects import SceneObject
from episode_core.paths import distance_field
from episode_core.region import SuccessRegion
from support.boxes import BoxWorld, box

WALL = box("wall", 5, 0, 5.1, 5)
EMPTY = BoxWorld().place.floor


def point(x, y):
    return SceneObject("goal", "goal", np.array([[x, y, 0.0]]))


@pytest.mark.parametrize(
    "goal",
    [
        box("bed", 3, 2, 5, 3, 0, 0.5),
        box("wardrobe", 4.4, 2, 5, 3, 0, 2.2),
        box("picture", 4.98, 2, 5, 3, 1.4, 1.9),
        box("switch", 4.99, 2.45, 5.01, 2.55, 0.9, 1.0),
    ],
    ids=lambda goal: goal.label,
)
def test_an_object_by_a_wall_is_reached_from_its_own_side_only(goal):
    region = SuccessRegion(BoxWorld(goal, WALL).place.floor, [goal], 1.2, Body())
    assert region.reached((goal.corners[:, 0].min() - 1.1, 2.5))
    assert not region.reached((goal.corners[:, 0].min() - 1.3, 2.5))
    assert not region.cells[:, 104:].any()


def test_a_box_drawn_through_the_wall_does_not_open_the_next_room():
    floor = BoxWorld(box("bed", 3, 2, 5, 3, 0, 0.5), WALL).place.floor
    region = SuccessRegion(floor, [box("bed", 3, 2, 5.14, 3, 0, 0.5)], 1.2, Body())
    assert region.reached((4, 1.5))
    assert not region.reached((5.4, 2.5))


def test_a_picture_on_a_ragged_wall_is_reached_from_its_whole_front_and_not_from_behind():
    picture = box("picture", 4.98, 2.2, 5, 2.8, 1.4, 1.9)
    spill = [box("spill", 4.85, 1.5, 5, 2.45), box("spill", 4.85, 2.55, 5, 3.5)]
    region = SuccessRegion(BoxWorld(WALL, *spill).place.floor, [picture], 1.0, Body())
    assert all(region.reached((4.4, y)) for y in (2.0, 2.5, 3.0))
    assert not region.cells[:, 104:].any()


def test_a_point_inside_a_tall_object_is_seen_through_the_object():
    floor = BoxWorld(box("fridge", 4, 2, 4.6, 2.6, 0, 1.8)).place.floor
    assert SuccessRegion(floor, [point(4.3, 2.3)], 1.2, Body()).reached((3.4, 2.3))


def test_the_centre_of_a_bookshelf_is_seen_from_its_whole_front_and_not_through_the_wall():
    floor = BoxWorld(box("bookshelf", 4.7, 1.5, 5, 3.5, 0, 2), WALL).place.floor
    region = SuccessRegion(floor, [point(4.85, 2.5)], 1.2, Body())
    assert all(region.reached((4.4, y)) for y in (1.5, 2.5, 3.5))
    assert not region.cells[:, 104:].any()


@given(st.floats(3, 9.5), st.floats(0.5, 5.5))
def test_on_open_floor_the_geodesic_is_the_straight_line(x, y):
    region = SuccessRegion(EMPTY, [point(1.5, 1.5)], 1.0, Body())
    assert region.geodesic_m((x, y)) == pytest.approx(math.dist((x, y), (1.5, 1.5)) - 1)


def test_the_geodesic_goes_around_a_wall_with_room_for_the_body():
    region = SuccessRegion(BoxWorld(WALL).place.floor, [point(9.1, 1)], 1.0, Body())
    tangent = math.sqrt(32 - 0.18**2)
    arc = 0.18 * (math.pi / 4 + math.asin(0.18 / math.sqrt(32)))
    assert region.geodesic_m((1, 1)) == pytest.approx(2 * (tangent + arc) + 0.1 - 1, rel=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_a_distance_field_is_the_least_cost_of_any_way(seed):
    rng = np.random.default_rng(seed)
    cost, sources = rng.uniform(1, 9, (14, 17)) ** 2, rng.random((14, 17)) < 0.02
    cells = np.indices(cost.shape).reshape(2, -1).T
    offsets = cells[:, None] - cells
    is_move = (np.abs(offsets).max(axis=2) <= 2) & (np.gcd.reduce(offsets, axis=2) == 1)
    edges = is_move * np.linalg.norm(offsets, axis=2) * (cost.reshape(-1, 1) + cost.ravel()) / 2
    expected = dijkstra(edges, indices=np.flatnonzero(sources), min_only=True)
    assert distance_field(cost > 0, sources, cost).ravel() == pytest.approx(expected)


def test_no_path_slips_through_a_thin_slanted_wall():
    passable = ~np.eye(20, dtype=bool)
    sources = np.zeros_like(passable)
    sources[0, 19] = True
    assert np.array_equal(np.isfinite(distance_field(passable, sources)), np.triu(passable))
