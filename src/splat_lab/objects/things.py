"""Named things: the parts of one are joined, and the views of it agree on its box."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from episode_core.arrays import Floats, Mask
from episode_core.depth import depth_margin_m
from splat_lab.objects.search import Sighting, iou, shared_area

_SURE = 0.5  # the score that makes a thing
_PLAUSIBLE = -0.5  # and that makes a part of one
_MOST_VIEWS = 0.6
_SAME_BOX_IOU = 0.7
_TOUCH_M = 0.2
_MOSTLY = 0.7  # of one's points in the other's box: then they are one, whatever the views say
_SOME = 0.05  # of one's points touch the other
_APART = 0.3  # two boxes that share less of the smaller one show two things
_IN_THE_BOX = 0.25  # of a thing's points, in plain view; half of them face away
_OCCLUDED_M = 0.15
_AGREED = 0.5  # of the views that show a point, by weight, have it in their box
_BACKED = 0.15  # and they weigh this much of those of the surest point
_STRAY = 0.01  # of the points, at each face of a box
_GROUNDED_M = 0.35  # legs and plinths are lost with the floor
_THINNEST_M = 0.06
_LEAST_POINTS = 4


@dataclass(eq=False)
class Thing:
    label: str
    score: float  # roughly the log-odds that the label is right
    agreement: float  # the share of the views of its place that found it, by weight
    points: Floats
    sightings: list[Sighting]


def assembled(parts: Sequence[Thing]) -> list[Thing]:
    """The surest first. A bed seen from its foot and from its side starts as two parts."""
    things: list[Thing] = []
    for part in sorted(parts, key=lambda part: -part.score):
        if part.score < _PLAUSIBLE or any(_renames(part, thing) for thing in things):
            continue
        if wholes := [thing for thing in things if _same(thing, part)]:
            whole, *others = wholes
            if any(_seen_apart(whole, other) for other in others):
                continue  # one box around two chairs
            for other in (part, *others):
                whole.points = np.vstack([whole.points, other.points])
                whole.sightings = whole.sightings + other.sightings
            things = [thing for thing in things if thing not in others]
        elif part.score >= _SURE and part.agreement >= _MOST_VIEWS:
            things.append(replace(part))
    return [
        thing
        for rank, thing in enumerate(things)
        if not any(_only_hides(thing, surer) or _is_piece(thing, surer) for surer in things[:rank])
    ]


def _only_hides(thing: Thing, other: Thing) -> bool:
    """A bed seen past a door is lifted onto the door: most of its boxes show the other one."""
    if thing.label != other.label:
        return False
    shares = [
        np.logical_and(*_shown_and_inside(one, other.points)).mean() for one in thing.sightings
    ]
    weights = [one.weight for one in thing.sightings]
    return bool(np.average(np.array(shares) >= _IN_THE_BOX, weights=weights) > 0.5)


def _is_piece(thing: Thing, other: Thing) -> bool:
    """Some of a dining table's top passes for a coffee table. Two tables share no place."""
    is_one_kind = thing.label.lower().split()[-1] == other.label.lower().split()[-1]
    return is_one_kind and _share_inside(thing.points, other.points) >= _MOSTLY


def _renames(part: Thing, thing: Thing) -> bool:
    """It is made of the thing's own boxes, under another label."""
    if part.label == thing.label:
        return False
    pairs = _box_pairs(part, thing)
    same = sum(iou(p, q) > _SAME_BOX_IOU for p, q in pairs)
    return 2 * same > len({p.tobytes() for p, _ in pairs})


def _box_pairs(a: Thing, b: Thing) -> list[tuple[Floats, Floats]]:
    return [(p.box_px, q.box_px) for p in a.sightings for q in b.sightings if p.shot is q.shot]


def _same(a: Thing, b: Thing) -> bool:
    if a.label != b.label:
        return False
    gaps_m = np.maximum(a.points.min(0) - b.points.max(0), b.points.min(0) - a.points.max(0))
    if gaps_m.max() > _TOUCH_M:
        return False
    if _seen_apart(a, b):
        return max(_share_inside(a.points, b.points), _share_inside(b.points, a.points)) >= _MOSTLY
    near = (KDTree(p.points).query(q.points)[0] <= _TOUCH_M for p, q in ((a, b), (b, a)))
    return bool(max(touches.mean() for touches in near) >= _SOME)


def _share_inside(points: Floats, others: Floats) -> float:
    """Of `points`, in the box of `others`."""
    corners = upright_box(others)
    edges = corners[[1, 3, 4]] - corners[0]
    along = (points - corners[0]) @ edges.T / (edges**2).sum(axis=1)
    return float(((along >= 0) & (along <= 1)).all(axis=1).mean())


def _seen_apart(a: Thing, b: Thing) -> bool:
    """As two chairs side by side are: most pictures that show both give each a box of its own."""
    pairs = _box_pairs(a, b)
    apart = [
        shared_area(p, q) < _APART * min(shared_area(p, p), shared_area(q, q)) for p, q in pairs
    ]
    return 2 * sum(apart) > len(apart)


def agreed_points(thing: Thing) -> Floats:
    """Without the wall or the neighbour that only some views have in their box."""
    points = thing.points
    inside, shown = np.zeros((2, len(points)))
    for sighting in thing.sightings:
        is_shown, is_inside = _shown_and_inside(sighting, points)
        inside += sighting.weight * (is_shown & is_inside)
        shown += sighting.weight * is_shown
    agreed = points[inside > np.maximum(_AGREED * shown, _BACKED * inside.max())]
    return agreed if len(agreed) >= _LEAST_POINTS else points


def _shown_and_inside(sighting: Sighting, points: Floats) -> tuple[Mask, Mask]:
    pixels, box = sighting.shot.pixels(points), sighting.box_px
    inside = ((pixels >= box[:2]) & (pixels <= box[2:])).all(axis=1)
    return depth_margin_m(sighting.depth, points) > -_OCCLUDED_M, np.asarray(inside)


def upright_box(points: Floats) -> Floats:
    """(8, 3): the bottom's corners counter-clockwise, then the top's, of the tightest box."""
    turns = np.radians(np.arange(0, 90, 2))
    axes = np.array([[np.cos(turns), np.sin(turns)], [-np.sin(turns), np.cos(turns)]])
    spans = np.quantile(np.einsum("nd,adt->nat", points[:, :2], axes), [_STRAY, 1 - _STRAY], axis=0)
    sizes = np.maximum(spans[1] - spans[0], _THINNEST_M)
    best = sizes.prod(axis=0).argmin()
    signs = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    outline = (spans[..., best].mean(axis=0) + signs * sizes[:, best] / 2) @ axes[..., best]
    bottom, top = np.quantile(points[:, 2], [_STRAY, 1 - _STRAY])
    bottom = 0.0 if bottom < _GROUNDED_M else bottom
    heights = np.repeat([bottom, max(top, bottom + 0.01)], 4)
    return np.column_stack([np.tile(outline, (2, 1)), heights])
