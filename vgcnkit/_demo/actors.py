"""The people of the generated set: their appearance, a jointed body, and its rasterisation."""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from vgcnkit._demo.actions import Action

SUPERSAMPLING = 3  # shapes are drawn at this multiple of their size, then reduced, for antialiasing

SKIN_COLORS = ["#f6d0b1", "#e8b48a", "#c98d5e", "#9c6540", "#70462c"]
HAIR_COLORS = ["#1d1715", "#3d2719", "#6b4020", "#a5501f", "#d8b25a", "#b9b9bd"]
SHIRT_COLORS = [
    *("#d62f2f", "#ee7418", "#f0b90f", "#1d9950", "#0f96a8", "#2160d0"),
    *("#7a3cc0", "#d83589", "#f2f0ea", "#33363d", "#8d99a6", "#6d7f45"),
]
TROUSER_COLORS = ["#22304f", "#26262c", "#33548a", "#4b3a2e", "#3c4750", "#c2ab82", "#8b2f3a", "#7fa0c8"]
SHOE_COLORS = ["#f4f4f0", "#2b2b30", "#7a4a2a", "#d94a3d"]
OUTLINE_COLOR, STOOL_COLOR = "#211d24", "#a06c3c"
FORWARD, UP, NEAR = np.eye(3)


class Capsule(NamedTuple):
    """A tapered segment with round ends. `start` and `end` are (n_frames, 3) positions in metres."""

    start: np.ndarray
    end: np.ndarray
    start_radius: float
    end_radius: float
    color: str


class Actor(NamedTuple):
    """One person's colours and proportions. `girth` and `leg_scale` are 1 for the average build."""

    skin: str
    hair: str
    shirt: str
    trousers: str
    shoes: str
    cap: str | None
    has_long_sleeves: bool
    has_shorts: bool
    hair_length: float
    girth: float
    leg_scale: float


def sample_actor(rng: np.random.Generator) -> Actor:
    palettes = SKIN_COLORS, HAIR_COLORS, SHIRT_COLORS, TROUSER_COLORS, SHOE_COLORS, SHIRT_COLORS
    skin, hair, shirt, trousers, shoes, cap = (str(rng.choice(palette)) for palette in palettes)
    return Actor(
        *(skin, hair, shirt, trousers, shoes),
        cap=cap if rng.random() < 0.25 else None,
        has_long_sleeves=rng.random() < 0.5,
        has_shorts=rng.random() < 0.35,
        hair_length=float(rng.choice([0, 0, 0.12, 0.24])),
        girth=rng.uniform(0.78, 1.35),
        leg_scale=rng.uniform(0.85, 1.08),
    )


def compute_bone_directions(angles: np.ndarray, side: int) -> np.ndarray:
    """Return unit vectors (forward, up, near) for (n_frames, 2) angles. `side` is 1 (near) or -1 (far)."""
    forward, outward = np.radians(angles).T
    return np.column_stack(
        [np.sin(forward), -np.cos(forward) * np.cos(outward), side * np.cos(forward) * np.sin(outward)]
    )


def build_head(actor: Actor, center: np.ndarray) -> list[Capsule]:
    crown, face = center + (-0.03, 0.025, 0), center + (0.02, -0.01, 0.015)
    capsules = [
        Capsule(crown, crown - actor.hair_length * (UP + 0.4 * FORWARD), 0.13, 0.065, actor.hair),
        Capsule(face, face + (0.01, -0.03, 0), 0.11, 0.097, actor.skin),
        Capsule(face + (0.07, -0.065, 0.045), face + (0.07, -0.065, -0.005), 0.006, 0.006, "#8c2f2f"),
    ]
    for z in (-0.03, 0.075):
        capsules.append(Capsule(face + (0.07, 0.012, z), face + (0.07, 0, z), 0.011, 0.011, OUTLINE_COLOR))
    if actor.cap:
        return [
            *capsules,
            Capsule(crown + (0.2, 0.06, 0), crown + (-0.01, 0.085, 0), 0.018, 0.085, actor.cap),
        ]
    return [*capsules, Capsule(crown + (0.1, 0.09, 0), crown + (-0.04, 0.05, 0.02), 0.04, 0.075, actor.hair)]


def build_stool(hips: np.ndarray) -> list[Capsule]:
    """Return a stool under the lowest position of `hips`."""
    seat = np.tile(hips[hips[:, 1].argmin()] - 0.12 * UP, (len(hips), 1))
    corners = [seat + (x, 0, z) for x in (-0.12, 0.12) for z in (-0.15, 0.15)]
    legs = [Capsule(corner, corner * (1, 0.03, 1.3), 0.022, 0.018, STOOL_COLOR) for corner in corners]
    return [*legs, Capsule(corners[1], corners[2], 0.04, 0.04, STOOL_COLOR)]


def build_body(actor: Actor, action: Action, poses: np.ndarray) -> list[list[Capsule]]:
    """Return the body parts from back to front. The last three are the trunk, the head and the near arm."""
    girth, leg_length = actor.girth, 0.415 * actor.leg_scale
    thighs = [compute_bone_directions(poses[:, i : i + 2], side) for i, side in [(8, 1), (12, -1)]]
    shins = [compute_bone_directions(poses[:, i : i + 2], side) for i, side in [(10, 1), (14, -1)]]
    feet = leg_length * np.add(thighs, shins)
    hips = np.outer(0.07 + poses[:, 17] - feet[..., 1].min(0), UP)  # the lower foot is on the ground
    if not action.speed:
        support = feet[np.ptp(feet[..., 0], axis=1).argmin(), :, 0]
        hips -= np.outer(support - support.mean(), FORWARD)  # the supporting foot does not slide
    lean = np.radians(poses[:, 16])
    spine = np.outer(np.sin(lean), FORWARD) + np.outer(np.cos(lean), UP)
    chest, head = hips + 0.42 * spine, hips + 0.6 * spine + 0.12 * UP

    forearm_color = actor.shirt if actor.has_long_sleeves else actor.skin
    shin_color = actor.skin if actor.has_shorts else actor.trousers
    arms, legs, trunk = [], [], [Capsule(chest, head, 0.05, 0.045, actor.skin)]
    for i, side in enumerate([1, -1]):
        outward = side * NEAR
        shoulder, hip = chest + 0.04 * spine + (0.09 + 0.08 * girth) * outward, hips + 0.085 * outward
        elbow = shoulder + 0.28 * compute_bone_directions(poses[:, 4 * i : 4 * i + 2], side)
        hand = elbow + 0.28 * compute_bone_directions(poses[:, 4 * i + 2 : 4 * i + 4], side)
        knee, ankle = hip + leg_length * thighs[i], hip + feet[i]
        toe = ankle + 0.14 * np.cross(NEAR, shins[i]) - 0.02 * UP
        forearm = Capsule(elbow, hand, 0.047 * girth, 0.036, forearm_color)
        upper_arm = Capsule(shoulder, elbow, 0.064 * girth, 0.052 * girth, actor.shirt)
        arms.append([forearm, Capsule(hand, hand, 0.05, 0.05, actor.skin), upper_arm])
        shin = Capsule(knee, ankle, 0.066 * girth, 0.046, shin_color)
        thigh = Capsule(hip, knee, 0.095 * girth, 0.071 * girth, actor.trousers)
        legs.append([shin, Capsule(ankle, toe, 0.054, 0.042, actor.shoes), thigh])
        waist = hips + 0.11 * spine + 0.045 * outward
        trunk.append(Capsule(waist, chest + 0.07 * outward, 0.112 * girth, 0.122 * girth**0.5, actor.shirt))
    props = [build_stool(hips)] if action.has_stool else []
    return [*props, arms[1], legs[1], legs[0], trunk, build_head(actor, head), arms[0]]


def compute_polygons(capsule: Capsule, projection: np.ndarray, padding: float) -> np.ndarray:
    """Return the projected outline of `capsule` as (n_frames, 14) complex points x + iy."""
    start, end = capsule.start @ projection, capsule.end @ projection
    arc = np.exp(1j * (np.angle(end - start)[:, None] + np.linspace(-np.pi / 2, np.pi / 2, 7)))
    end_arc = end[:, None] + (capsule.end_radius + padding) * arc
    start_arc = start[:, None] - (capsule.start_radius + padding) * arc
    return np.hstack([end_arc, start_arc])


def draw_body(
    frames: list[Image.Image], body: list[list[Capsule]], yaw: float, scales: np.ndarray, origins: np.ndarray
) -> None:
    """Draw `body` on `frames` in place.

    `yaw` is in degrees: 0 faces the camera, 90 right and -90 left. For each frame, `scales` has the pixels
    per metre and `origins` the point on the ground, as a complex pixel position.
    """
    sine, cosine = np.sin(np.radians(abs(yaw))), np.cos(np.radians(yaw))
    direction = np.sign(yaw)
    projection = np.array([direction * sine + 0.1j * cosine, -1j, -direction * cosine + 0.1j * sine])
    angles = np.linspace(0, 2 * np.pi, 14)
    shadow_centers = body[-3][0].start[:, :1] * projection[0]
    shapes, colors = [shadow_centers + 0.42 * np.cos(angles) + 0.075j * np.sin(angles)], ["#00000040"]
    for part in body:
        for padding in (0.012, 0):  # the padded copy, drawn first, remains visible as an outline
            shapes += [compute_polygons(capsule, projection, padding) for capsule in part]
            colors += [OUTLINE_COLOR if padding else capsule.color for capsule in part]
    points = origins[:, None, None] + scales[:, None, None] * np.stack(shapes, 1)
    for frame, polygons in zip(frames, np.stack([points.real, points.imag], -1), strict=True):
        low, high = polygons.min((0, 1)).astype(int) - 1, polygons.max((0, 1)).astype(int) + 2
        # Pillow accepts only Python numbers, hence tolist().
        patch = frame.crop((*low.tolist(), *high.tolist()))
        patch = patch.resize(((high - low) * SUPERSAMPLING).tolist(), Image.Resampling.NEAREST)
        draw = ImageDraw.Draw(patch, "RGBA")
        coordinates = ((polygons - low) * SUPERSAMPLING).reshape(len(shapes), -1).tolist()
        for polygon, color in zip(coordinates, colors, strict=True):
            draw.polygon(polygon, color)
        frame.paste(patch.reduce(SUPERSAMPLING), tuple(low.tolist()))
