"""Everyday indoor things, by the kind of room that they stand in.

They are never what is searched for. They are the rivals that a target must hold its own against on
the same box, and the hints that tell one kind of room from another.
"""

ROOMS: dict[str, tuple[str, ...]] = {
    room: tuple(things.split(", "))
    for room, things in {
        "kitchen": "refrigerator, oven, stove, microwave, dishwasher, sink, countertop, "
        "range hood, kettle, toaster, coffee machine, pan, stool, cupboard",
        "dining room": "dining table, chair, sideboard, plate, bowl, wine glass, chandelier",
        "living room": "sofa, armchair, coffee table, television, tv stand, fireplace, ottoman, "
        "cushion, floor lamp, bookshelf, piano, speaker, side table, pillow, chair, table lamp",
        "bedroom": "bed, pillow, nightstand, wardrobe, dresser, table lamp, crib, clothes, "
        "side table, chair, desk",
        "bathroom": "toilet, bathtub, shower, sink, towel, mirror, faucet, toilet paper",
        "office": "desk, office chair, computer monitor, laptop, keyboard, printer, whiteboard, "
        "filing cabinet, bookshelf, water dispenser, vending machine, chair",
        "utility room": "washing machine, ironing board, laundry basket, vacuum cleaner, boiler, "
        "ladder, bucket, bicycle",
        "gym": "treadmill, dumbbell, exercise bike, ball, yoga mat",
        "corridor": "coat rack, shoes, bench, umbrella, stairs, fire extinguisher, suitcase",
        "terrace": "parasol, sun lounger, swimming pool, barbecue",
    }.items()
}

NO_ROOM = ("wall", "door")  # what a picture shows when it tells no kind of room

# Kinds of room that tend to open into each other.
NEIGHBOURS = (
    ("kitchen", "dining room"),
    ("kitchen", "utility room"),
    ("dining room", "living room"),
    ("bedroom", "bathroom"),
    ("bedroom", "office"),
    *(("corridor", room) for room in ROOMS if room != "terrace"),
)

_ANYWHERE = (
    "door, window, curtain, wall, pillar, railing, radiator, air conditioner, ceiling light, "
    "light switch, picture, clock, shelf, cabinet, table, rug, plant, vase, sculpture, trash can, "
    "box, bag, bottle, book, toy, fan, person"
)

THINGS: tuple[str, ...] = tuple(
    dict.fromkeys([*(thing for room in ROOMS.values() for thing in room), *_ANYWHERE.split(", ")])
)
