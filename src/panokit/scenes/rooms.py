"""Indoor scenes. The plan is a grid of cells: the room, further rooms seen through its doors, and outside."""

import math
from dataclasses import dataclass, field, replace
from itertools import accumulate, product

from panokit.scenes import backdrops, fittings, furniture, materials
from panokit.scenes.fittings import WALL_THICKNESS, Decor
from panokit.scenes.scene import BOX, CYLINDER, Dice, Material, Place, Scene, Span, around, scaled

Cell = tuple[int, int]

MIDDLE = (1, 1)
SIDES = ((0, -1), (1, 0), (0, 1), (-1, 0))  # Anticlockwise, starting with the wall that faces +y.
# Ranges of the middle cell's two sides and of the ceiling height.
SIZES = {
    "room": ((2.8, 5.5), (2.8, 6.5), (2.35, 3.0)),
    "kitchen": ((2.3, 4.0), (2.8, 5.0), (2.35, 2.9)),
    "bathroom": ((1.6, 2.5), (2.0, 3.4), (2.25, 2.7)),
    "closet": ((1.1, 2.0), (1.2, 2.5), (2.3, 2.7)),
    "corridor": ((1.0, 2.2), (3.5, 12.0), (2.3, 3.0)),
    "hall": ((5.5, 14.0), (6.0, 20.0), (2.5, 5.5)),
}


def build_room(dice: Dice, pictures: backdrops.Pictures, furnished: bool) -> Scene:
    use = dice.choices(list(SIZES), [10, 2, 2, 0.3, 1, 4] if furnished else [11, 2, 2, 1.2, 2, 1.2])[0]
    width, length, height = (dice.uniform(*limits) for limits in SIZES[use])
    scene = Scene(dice)
    scene.backdrop = backdrops.outdoor_view(dice, pictures) * dice.scale(1.5, 12) + dice.pick(0.0, 0.3, 4.0)
    xs, ys = (
        list(accumulate([0, dice.uniform(1, 3.5), side, dice.uniform(1, 3.5)])) for side in (width, length)
    )
    _Builder(scene, _choose_decor(dice, use, height, furnished), use, furnished, xs, ys).build()
    return scene


def _choose_decor(dice: Dice, use: str, height: float, furnished: bool) -> Decor:
    trim = materials.WHITE if dice.chance(0.75) else materials.veneer(dice)
    tiled = use == "bathroom" and dice.chance(0.4)
    warmth = dice.uniform(0, 0.55)
    return Decor(
        height=height,
        wall=materials.tiles(dice, 0.15, 0.4) if tiled else materials.paint(dice, not furnished),
        trim=trim,
        door=trim if dice.chance(0.75) else materials.veneer(dice),
        skirting=dice.uniform(0.06, 0.16) if dice.chance(0.88) else 0.0,
        crown=dice.uniform(0.04, 0.11) if dice.chance(0.22) else 0.0,
        dado=dice.pick(materials.tiles(dice, 0.1, 0.3), materials.veneer(dice))
        if dice.chance(0.08)
        else None,
        daylight=scaled((dice.uniform(0.8, 1), 0.98, 1.08), dice.scale(0.5, 3.0)),
        lamplight=(1.0, 1 - 0.45 * warmth, 1 - warmth) if dice.chance(0.7) else None,
    )


@dataclass
class _Builder:
    scene: Scene
    decor: Decor
    use: str
    furnished: bool
    xs: list[float]
    ys: list[float]
    taken: list[tuple[float, float, float]] = field(default_factory=list)  # Circles on the floor.

    def build(self) -> None:
        dice, cells = self.scene.dice, list(product(range(3), range(3)))
        room = [MIDDLE]
        for _ in range(
            dice.pick(0, 0, 1) if self.use in ("bathroom", "closet") else dice.pick(0, 1, 1, 2, 3)
        ):
            room.append(dice.choice([c for c in cells if c not in room and _touches(c, room)]))
        beyond = [c for c in cells if c not in room and _touches(c, room) and dice.chance(0.45)]
        floor = materials.flooring(dice)
        ceiling = self.decor.wall if dice.chance(0.2) else materials.ceiling(dice, not self.furnished)
        self._place_camera()
        self._choose_light(floor)
        for cell in room + beyond:
            self._shell(
                cell, floor if cell in room or dice.chance(0.6) else materials.flooring(dice), ceiling
            )
            for side, (east, north) in enumerate(SIDES):
                neighbour = cell[0] + east, cell[1] + north
                if neighbour in room:
                    continue
                wall, length = self._wall_frame(cell, side)
                if cell in room:
                    self._room_wall(wall, length, neighbour in beyond)
                else:
                    fittings.solid_wall(wall, (0, length), self.decor, self.decor.height)
        self._structure(ceiling)
        self._fill_light()
        if self.furnished and self.use in ("room", "hall", "kitchen"):
            self._furnish_floor()

    def _centre(self, cell: Cell) -> tuple[Place, float, float]:
        (x0, x1), (y0, y1) = self.xs[cell[0] : cell[0] + 2], self.ys[cell[1] : cell[1] + 2]
        return Place(self.scene, (x0 + x1) / 2, (y0 + y1) / 2), (x1 - x0) / 2, (y1 - y0) / 2

    def _wall_frame(self, cell: Cell, side: int) -> tuple[Place, float]:
        centre, half_x, half_y = self._centre(cell)
        along, across = (half_y, half_x) if side % 2 else (half_x, half_y)
        along += WALL_THICKNESS / 2 - 0.001  # Closes corners without two faces in one plane.
        return centre.at(0, 0, side * math.pi / 2).at(-along, WALL_THICKNESS / 2 - across), 2 * along

    def _place_camera(self) -> None:
        dice, (centre, half_x, half_y) = self.scene.dice, self._centre(MIDDLE)
        freedom = dice.pick(0.5, 1.0)
        x, y = centre.point(*(dice.uniform(-1, 1) * freedom * (half - 0.4) for half in (half_x, half_y)))
        self.scene.camera = x, y, min(dice.triangular(0.9, 1.9, 1.5), self.decor.height - 0.65)

    def _choose_light(self, floor: Material) -> None:
        scene, dice = self.scene, self.scene.dice
        scene.ambient = scaled(
            (dice.uniform(0.65, 1.15), 1.0, dice.uniform(0.85, 1.2)), dice.scale(0.15, 1.3)
        )
        red, green, blue = (3 * channel / sum(floor.colour) for channel in floor.colour)
        bleed = dice.uniform(0.05, 0.25)
        scene.bounce_tint = red**bleed, green**bleed, blue**bleed
        scene.corner_darkness, scene.corner_reach = dice.scale(0.25, 1.5), dice.uniform(0.3, 0.9)
        if dice.chance(0.3):
            scene.sun_direction = backdrops.sun_direction(dice, 15, 55)
            scene.sun_colour = scaled((1.0, 0.92, 0.8), dice.uniform(3, 10))

    def _fill_light(self) -> None:
        """Broad pools of light, because light that has bounced around a real room is never even."""
        dice, (centre, half_x, half_y) = self.scene.dice, self._centre(MIDDLE)
        for _ in range(2):
            x, y = dice.uniform(-0.9, 0.9) * half_x, dice.uniform(-0.9, 0.9) * half_y
            colour = scaled(materials.neutral(dice, 0.2, 1.0, 0.45), 1.2)
            centre.light((x, y, dice.uniform(0.3, 0.9) * self.decor.height), colour, 0.35 * (half_x + half_y))

    def _shell(self, cell: Cell, floor: Material, ceiling: Material) -> None:
        (centre, half_x, half_y), top = self._centre(cell), self.decor.height
        centre.bulk(around(half_x), around(half_y), (-0.2, 0), floor)
        centre.bulk(around(half_x), around(half_y), (top, top + 0.2), ceiling)
        if cell == MIDDLE or self.scene.dice.chance(0.5):
            fittings.ceiling_fittings(centre, half_x, half_y, self.decor)

    def _room_wall(self, wall: Place, length: float, leads_on: bool) -> None:
        dice, decor = self.scene.dice, self.decor
        if dice.chance(0.07):
            decor = replace(decor, wall=materials.paint(dice, plain=False))
        wall.add((0, length), (0, decor.crown), (decor.height - decor.crown, decor.height), decor.trim)
        glazed = not leads_on and dice.chance(0.5 if self.use in ("room", "hall", "kitchen") else 0.15)
        bays = max(1, int(length / dice.uniform(2.2, 4.5)))
        built = 0.0
        for bay in range(bays):
            opening = dice.uniform(0.8, 2.4) if glazed or dice.chance(0.3) else dice.uniform(0.72, 0.92)
            opening = min(opening, length / bays - 0.45)
            if opening < 0.6 or not dice.chance(0.85 if glazed or leads_on else 0.3):
                continue
            slack = length / bays - opening - 0.44
            start = (
                bay * length / bays
                + 0.22
                + slack * dice.pick(dice.random(), 0.5 if glazed else dice.pick(0, 1))
            )
            self._blank_wall(wall, (built, start), decor)
            built = start + opening
            if glazed:
                fittings.window(wall, (start, built), decor, self.furnished)
            else:
                fittings.doorway(wall, (start, built), decor, leads_on and dice.chance(0.85))
        self._blank_wall(wall, (built, length), decor)

    def _blank_wall(self, wall: Place, span: Span, decor: Decor) -> None:
        dice, x = self.scene.dice, span[0] + 0.12
        fittings.solid_wall(wall, span, decor, decor.height)
        if span[1] - span[0] < 0.6:
            return
        fittings.wall_details(wall, (x + 0.1, span[1] - 0.2), decor)
        usual = (furniture.LIVING, 0.8) if self.furnished else (furniture.BUILT_IN, 0.04)
        fitted = {"bathroom": (furniture.BATHROOM, 0.9), "kitchen": (furniture.KITCHEN, 0.75)}
        catalogue, density = fitted.get(self.use, usual)
        while (space := span[1] - 0.12 - x) > 0.45:
            piece, least, greatest, depth = dice.choice(catalogue)
            width = min(dice.uniform(least, greatest), space)
            if width >= least and dice.chance(density) and self._claim(wall.at(x), width, depth):
                piece(wall.at(x), width)
            if self.furnished and dice.chance(0.45):
                furniture.picture(wall.at(x), width)
            x += width + dice.uniform(0.05, 0.5)

    def _claim(self, at: Place, width: float, depth: float) -> bool:
        """Reserve a footprint, unless it holds the camera or the middle of another."""
        east, north = self.scene.camera[0] - at.x, self.scene.camera[1] - at.y
        along, across = Place(self.scene, turn=-at.turn).point(east, north)
        x, y = at.point(width / 2, depth / 2)
        radius = min(width, depth) / 2
        if -0.25 < along < width + 0.25 and -0.25 < across < depth + 0.25:
            return False
        if any(
            math.hypot(x - other_x, y - other_y) < radius + other for other_x, other_y, other in self.taken
        ):
            return False
        self.taken.append((x, y, radius))
        return True

    def _structure(self, ceiling: Material) -> None:
        """Beams, columns, a soffit, a roof slope and a cut corner, each now and then."""
        dice, decor, top = self.scene.dice, self.decor, self.decor.height
        centre, half_x, half_y = self._centre(MIDDLE)
        if dice.chance(0.5 if self.use == "hall" else 0.07):
            beam, depth = dice.pick(ceiling, materials.wood(dice)), dice.uniform(0.1, 0.3)
            for y in fittings.spread(half_y, dice.uniform(0.8, 3)):
                centre.bulk(around(half_x), around(0.09, y), (top - depth, top), beam)
        if self.use == "hall" and dice.chance(0.5):
            half, shape = dice.uniform(0.12, 0.3), dice.pick(BOX, CYLINDER)
            for x, y in product(fittings.spread(half_x, 4.5), fittings.spread(half_y, 4.5)):
                if self._claim(centre.at(x - half, y - half), 2 * half, 2 * half):
                    centre.add(around(half, x), around(half, y), (0, top), decor.wall, shape)
        wall, length = self._wall_frame(MIDDLE, dice.randrange(4))
        if dice.chance(0.12):
            wall.bulk((0, length), (-0.1, dice.uniform(0.3, 0.7)), (top - 0.28, top), ceiling)
        elif dice.chance(0.1) and self._claim(wall, length, 1.2):
            drop = dice.uniform(0.4, 1.2)
            reach, slope = math.hypot(0.7, drop / 2), math.atan2(drop, 1.3)
            wall.add(
                (0, length), around(reach, 0.6), around(0.03, top - drop / 2 + 0.04), ceiling, slope=slope
            )
        cut = dice.uniform(0.6, 1.3)
        corner = wall.at(0, cut, -math.pi / 4)
        if (
            dice.chance(0.15)
            and min(half_x, half_y) > 1.3
            and self._claim(corner.at(0, -cut), 1.42 * cut, cut)
        ):
            fittings.solid_wall(corner, (0, 1.42 * cut), decor, top)

    def _furnish_floor(self) -> None:
        dice, (centre, half_x, half_y) = self.scene.dice, self._centre(MIDDLE)
        if dice.chance(0.4):
            centre.add(around(half_x * 0.5), around(half_y * 0.45), (0, 0.012), materials.fabric(dice))
        for _ in range(dice.randint(1, 2 + min(10, int(half_x * half_y / 2)))):
            piece, least, greatest, depth = dice.choice(furniture.FREE_STANDING)
            width, turn = dice.uniform(least, greatest), dice.randrange(4) * math.pi / 2
            x, y = dice.uniform(-0.7, 0.7) * half_x, dice.uniform(-0.7, 0.7) * half_y
            spot = centre.at(x, y, turn + dice.pick(0, 0, dice.random())).at(-width / 2, -depth / 2)
            if self._claim(spot, width, depth):
                piece(spot, width)


def _touches(cell: Cell, others: list[Cell]) -> bool:
    return any((cell[0] + east, cell[1] + north) in others for east, north in SIDES)
