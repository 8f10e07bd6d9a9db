"""The actions of the generated set, as key poses, and their interpolation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.interpolate import PchipInterpolator

FPS = 25

# A limb is four angles in degrees from hanging down: upper bone forwards and outwards, then lower bone.
ARM, LEG = (-4, 9, 12, 7), (0, 4, 0, 3)
GUARD, JAB = (25, 18, 150, 10), (86, 0, 92, 0)
SWAP_SIDES = np.r_[4:8, 0:4, 12:16, 8:12, 16, 17]  # indexes a pose to exchange left and right


class Action(NamedTuple):
    poses: list[np.ndarray]
    period_seconds: float = 0  # 0 for an action that happens once
    speed: float = 0  # metres per second along the ground
    has_stool: bool = False


def make_pose(
    arms: Sequence = (ARM, ARM), legs: Sequence = (LEG, LEG), lean: int = 0, jump_height: float = 0
) -> np.ndarray:
    """Return 18 numbers. The near limb of each pair comes first; `lean` is in degrees, `jump_height` in metres."""
    return np.concatenate([*arms, *legs, [lean, jump_height]])


def append_mirrored_poses(*poses: np.ndarray) -> list[np.ndarray]:
    return [*poses, *(pose[SWAP_SIDES] for pose in poses)]


SIT = [
    make_pose(),
    make_pose([(25, 12, 55, 5)] * 2, [(52, 6, -22, 3)] * 2, lean=36),
    make_pose([(12, 12, 62, 0)] * 2, [(86, 8, -4, 3)] * 2, lean=3),
]
JACK = [
    make_pose([(0, 12, 0, 12)] * 2, [(6, 1, -6, 1)] * 2),
    make_pose([(0, 85, 0, 100)] * 2, [(2, 12, -4, 12)] * 2, jump_height=0.08),
    make_pose([(0, 135, 0, 172)] * 2, [(5, 24, -5, 22)] * 2),
]
WALK = append_mirrored_poses(
    make_pose([(-26, 7, -12, 5), (22, 7, 50, 0)], [(26, 2, 20, 0), (-16, 2, -32, 0)], lean=3),
    make_pose(legs=[(0, 2, -4, 0), (18, 2, -40, 0)], lean=3),
)
RUN = append_mirrored_poses(
    make_pose(
        [(-52, 10, 30, 0), (38, 10, 130, 0)], [(52, 2, 5, 0), (-28, 2, -75, 0)], lean=13, jump_height=0.14
    ),
    make_pose([(-10, 10, 80, 0)] * 2, [(14, 2, -24, 0), (16, 2, -95, 0)], lean=13),
)
STANCE, PLANTED = [(-10, 8, -22, 6), (22, 8, 2, 6)], (2, 3, -6, 2)
BOX = [
    make_pose((GUARD, GUARD), STANCE, lean=4),
    make_pose((JAB, GUARD), STANCE, lean=13),
    make_pose((GUARD, JAB), STANCE, lean=11),
]
KICK = [
    make_pose([(8, 15, 60, 5)] * 2, [(-14, 4, -28, 3), PLANTED], lean=4),
    make_pose([(-20, 30, 40, 20), GUARD], [(75, 4, -20, 3), PLANTED], lean=-6),
    make_pose([(-40, 35, -10, 30), GUARD], [(96, 4, 100, 3), PLANTED], lean=-18),
]
WAVE = [make_pose([(-5, 100, 0, 130), ARM]), make_pose([(-5, 118, 0, 190), ARM])]
ACTIONS = {
    "Boxing": Action([BOX[0], BOX[1], BOX[0], BOX[2]], 1.1),
    "JumpingJack": Action([*JACK, JACK[1]], 1.0),
    "Kicking": Action([*KICK, KICK[2], KICK[1]], 1.3),
    "Running": Action(RUN, 0.7, speed=2.4),
    "SitDown": Action(SIT, has_stool=True),
    "StandUp": Action(SIT[::-1], has_stool=True),
    "Walking": Action(WALK, 1.1, speed=1.1),
    "Waving": Action(WAVE, 0.7),
}


def interpolate_poses(action: Action, n_frames: int, tempo: float, phase: float) -> np.ndarray:
    """Return (n_frames, 18) poses. `tempo` multiplies the playback rate; `phase` is in [0, 1]."""
    if action.period_seconds:
        key_poses = action.poses * 3  # the middle copy is smooth at both of its ends
        cycles = phase + np.arange(n_frames) * tempo / FPS / action.period_seconds
        key_positions = (1 + cycles % 1) * len(action.poses)
    else:
        key_poses = [action.poses[0], *action.poses, action.poses[-1]]
        progress = np.clip((np.linspace(0, 1, n_frames) - 0.25 * phase) * 1.9 * tempo, 0, 1)
        key_positions = 1 + progress * (len(action.poses) - 1)
    return PchipInterpolator(np.arange(len(key_poses)), key_poses)(key_positions)
