import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from episode_core.footprint import Footprint
from episode_core.geometry import Pose
from episode_core.messages import DepthImage
from splat_lab.objects.search import Sighting
from splat_lab.objects.shots import render_shot
from splat_lab.objects.things import Thing, agreed_points, assembled, upright_box

FRONT, SIDE = render_shot(Pose(1, -3, np.pi / 2)), render_shot(Pose(-3, 0.3))


def block(x0, x1, y0=0.0, y1=0.5, z0=0.1, z1=0.8):
    return np.random.default_rng(0).uniform((x0, y0, z0), (x1, y1, z1), (400, 3))


def sighting(shot, points):
    pixels = shot.pixels(points)
    nothing_in_front = DepthImage(np.full((480, 640), 50.0), shot.K, shot.map_from_camera)
    return Sighting(shot, nothing_in_front, np.r_[pixels.min(0), pixels.max(0)], np.zeros(1), 1.0)


def part(label, score, points, shot=FRONT, agreement=1.0):
    return Thing(label, score, agreement, points, [sighting(shot, points)])


def spans(things):
    return [(t.label, *np.quantile(t.points[:, 0], [0, 1]).round(1)) for t in things]


def test_the_ends_of_a_bed_seen_from_two_sides_are_one_bed():
    parts = [part("bed", 3, block(0, 1)), part("bed", 0, block(1, 2), SIDE)]
    assert spans(assembled(parts)) == [("bed", 0, 2)]


def test_chairs_side_by_side_stay_two_even_if_one_box_holds_both():
    chairs = [part("chair", 3, block(0.5, 1)), part("chair", 2, block(1.05, 1.5))]
    pair = part("chair", 1, block(0.5, 1.5), SIDE)
    assert spans(assembled([*chairs, pair])) == [("chair", 0.5, 1), ("chair", 1.1, 1.5)]


def test_a_thing_keeps_its_surest_label_and_what_stands_on_it_its_own():
    lamp = part("lamp", 1, block(0.2, 0.4, z0=0.8, z1=1.2))
    parts = [part("dining table", 2, block(0, 2)), part("desk", 3, block(0, 2)), lamp]
    assert [thing.label for thing in assembled(parts)] == ["desk", "lamp"]


def test_what_only_stands_before_a_surer_bed_is_no_second_bed():
    bed, door = block(0, 2, 1, 3), block(0.5, 1.5, -1, -0.9, z1=1.5)
    before = part("bed", 2, door)
    assert spans(assembled([part("bed", 5, bed, SIDE), before])) == [("bed", 0, 2)]
    before.sightings += [sighting(SIDE, door)] * 2  # from here it shows with nothing behind it
    assert len(assembled([part("bed", 5, bed, SIDE), before])) == 2


def test_a_piece_of_a_table_is_no_other_table_but_a_chair_under_it_is_a_chair():
    inside = block(0.5, 1, 0.1, 0.4, 0.2, 0.7)
    table = part("dining table", 5, block(0, 2))
    assert len(assembled([table, part("coffee table", 1, inside, SIDE)])) == 1
    assert len(assembled([table, part("chair", 1, inside, SIDE)])) == 2


def test_a_doubtful_part_or_one_that_most_views_missed_is_no_thing():
    assert not assembled([part("bed", 0, block(0, 1)), part("sofa", 5, block(3, 4), agreement=0.3)])


def test_a_second_view_cuts_away_the_wall_behind():
    sofa, wall = block(0, 2), block(0.5, 1.5, 1.5, 1.6, z0=0.3)
    views = [sighting(FRONT, sofa), sighting(SIDE, sofa)]
    kept = agreed_points(Thing("sofa", 3, 1, np.vstack([sofa, wall]), views))
    assert len(kept) == len(sofa) and kept[:, 1].max() <= 0.5


@given(st.floats(0, np.pi), st.floats(0.4, 3), st.sampled_from([0.15, 1.2]))
def test_a_box_turns_with_its_points_and_ignores_a_stray(turn, length, bottom):
    cos, sin = np.cos(turn), np.sin(turn)
    rotation = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    points = block(0, length, z0=bottom, z1=2) @ rotation
    corners = upright_box(np.vstack([points, (9, 9, 1)]))
    assert Footprint(corners).area_m2 == pytest.approx(length * 0.5, rel=0.15)
    assert Footprint(corners).distance(points[:, :2]).max() < 0.08
    assert corners[:, 2].min() == pytest.approx(0 if bottom < 1 else bottom, abs=0.05)
