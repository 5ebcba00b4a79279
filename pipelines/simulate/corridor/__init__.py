"""Footage of a utility corridor from a moving robot, with exact labels. `files` writes it as video."""

from pipelines.simulate.corridor.draw import HELD_OUT_SEEDS, random_frame, random_run, random_still
from pipelines.simulate.corridor.render import render_frame, render_run
from pipelines.simulate.corridor.spec import Activity, Cabin, Camera, Item, Lighting, RunSpec, Space
from pipelines.simulate.corridor.truth import FrameTruth, RenderedFrame, SeenObject

__all__ = [
    "HELD_OUT_SEEDS",
    "Activity",
    "Cabin",
    "Camera",
    "FrameTruth",
    "Item",
    "Lighting",
    "RenderedFrame",
    "RunSpec",
    "SeenObject",
    "Space",
    "random_frame",
    "random_run",
    "random_still",
    "render_frame",
    "render_run",
]
