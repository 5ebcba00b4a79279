"""From the model's answer and a frame's masks to a report. Where the two differ, the masks hold."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from models.language.answer import KINDS, Answer
from pipelines.describe.journal import Said
from pipelines.describe.report import SIDES, Correction, SceneReport, Thing
from pipelines.video.scenes import HAZARDS, SCENES, Graded, Level

# By the paper's priority of scenes. A rat belongs to none, and comes last.
_RANKED = sorted(KINDS, key=lambda kind: next((n for n, own in enumerate(SCENES.values()) if kind in own), len(SCENES)))


def report_on(graded: Graded, said: Said | None) -> SceneReport:
    masks = from_masks(graded)
    if said is None or masks.unusable:
        return masks
    if said.answer is None:
        return replace(masks, fault=said.fault)
    return corrected(as_answered(said.answer, said.model), masks)


def from_masks(graded: Graded) -> SceneReport:
    """Each object's side was decided by counting its pixels in the two halves of the picture."""
    things = _in_order(Thing(seen.kind, seen.side) for seen in graded.frame.objects)
    return SceneReport(
        time_s=graded.frame.time_s,
        cabin="unknown",
        space="unknown",
        scene=graded.scene,
        lighting="unknown",
        objects=things,
        people=("unknown",) if any(thing.kind == "worker" for thing in things) else (),
        level=graded.level,
        unusable=graded.frame.unknown,
    )


def as_answered(answer: Answer, model: str) -> SceneReport:
    """The answer as a report, before any correction."""
    things = _in_order(Thing(kind, side) for side in SIDES for kind in getattr(answer, side))
    scene = next((name for name, own in SCENES.items() if any(thing.kind in own for thing in things)), "none")
    level = Level(answer.level)
    return SceneReport(
        0.0, answer.cabin, answer.space, scene, answer.lighting, things, answer.people, level, model=model
    )


def corrected(said: SceneReport, masks: SceneReport) -> SceneReport:
    """The model gives cabin, space, lighting and activity. Objects, scene and level are the masks', as alarms are."""
    corrections = list(_of_objects(said.objects, masks.objects))
    unconfirmed = {(one.kind, one.said) for one in corrections if one.action == "unconfirmed"}
    if said.scene != masks.scene:
        corrections.append(Correction("replaced", "scene", said.scene, masks.scene))
    if said.people and not masks.people:
        corrections.append(Correction("dropped", "people", ", ".join(said.people), None))
    if said.level != masks.level:
        corrections.append(Correction("replaced", "hazard_level", said.level.value, masks.level.value))
    return replace(
        masks,
        cabin=said.cabin,
        space=said.space,
        lighting=said.lighting,
        people=(said.people or masks.people) if masks.people else (),
        unconfirmed=tuple(thing for thing in said.objects if thing in unconfirmed),
        corrections=tuple(corrections),
        model=said.model,
    )


def _of_objects(said: tuple[Thing, ...], shown: tuple[Thing, ...]) -> Iterator[Correction]:
    extra = {thing for thing in said if thing not in shown}
    for thing in shown:
        opposite = Thing(thing.kind, "left" if thing.side == "right" else "right")
        if thing not in said and opposite in extra:
            extra.remove(opposite)
            yield Correction("moved", "objects", opposite.side, thing.side, thing.kind)
        elif thing not in said:
            yield Correction("added", "objects", None, thing.side, thing.kind)
    for thing in _in_order(extra):
        # Masks miss some hazards, so a second opinion on one is worth a look.
        if thing.kind in HAZARDS:
            yield Correction("unconfirmed", "objects", thing.side, thing.side, thing.kind)
        else:
            yield Correction("dropped", "objects", thing.side, None, thing.kind)


def _in_order(things: Iterable[Thing]) -> tuple[Thing, ...]:
    return tuple(sorted(set(things), key=lambda thing: (_RANKED.index(thing.kind), thing.side)))
