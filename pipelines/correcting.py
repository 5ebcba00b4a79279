"""What an engineer can do to a stored inspection. Each is one decision, tied to a place and signed by `who`."""

import math

import pandas as pd

from pipelines.chainage import Anchor, clock_position, format_chainage
from pipelines.errors import InputError
from pipelines.inspection import GradedScan
from pipelines.scan.centre_line import CentreLine
from pipelines.scan.designs import RingDesign
from pipelines.scan.settings import SAME_JOINT_M, WIDEST_RING_M, JointEdit, Point
from pipelines.scan.wall_map import WallMap
from pipelines.store import decisions, inspections, jobs
from pipelines.store.corrections import UNDO, DesignChoice, Direction, Joint, Mark, Pin, Rejection, Value
from pipelines.store.inspections import Record
from pipelines.store.workspace import Workspace
from pipelines.video.footage import Footage
from pipelines.video.positions import checked_speed

WallSpot = tuple[float, float]
"""`along_m` and `angle_deg`."""
LONGEST_REASON = 500
# As in the search for rings: nearer the scan's end than this, a joint has no wall beyond it.
LEAST_ROOM_M = 0.1
ANALYSE_FIRST = "An earlier version measured this scan. Analyse it again, and then correct its joints."


def mark(
    workspace: Workspace,
    record: Record,
    scan: GradedScan,
    along_m: float,
    ring: int | None,
    chainage_m: float | None,
    who: str,
) -> None:
    """This place has this chainage, and its ring this number. Either may be left as it is."""
    if ring is None and chainage_m is None:
        raise InputError("Give a ring number, a chainage or both.")
    line, within_m = CentreLine.read(scan.result.folder), along_m
    if (index := line.ring_at(along_m)) is not None:
        # Off the middle, where a joint may yet be added: the lower of the two rings then keeps the number.
        within_m = 0.75 * line.starts_m[index] + 0.25 * line.ends_m[index]
    elif ring is not None:
        raise InputError("This scan has no rings to number. Give a chainage alone.")
    was = (
        format_chainage(scan.anchor.origin_m + along_m) if index is None else f"Ring {scan.anchor.origin_ring + index}"
    )
    said = [f"ring {ring}"] * (ring is not None) + (
        [] if chainage_m is None else [f"at {format_chainage(chainage_m, 3)}"]
    )
    gave = Anchor(
        None if chainage_m is None else chainage_m - along_m, None if ring is None or index is None else ring - index
    )
    places = {"at": line.point(along_m), "within": line.point(within_m)}
    words = f"{was} is {' '.join(said)}"
    value = Mark(words=words, chainage_m=chainage_m, ring=ring, gave=gave, over=record.options.anchor, **places)
    _store(workspace, record, value, who)


def pin(
    workspace: Workspace,
    record: Record,
    footage: Footage,
    time_s: float,
    place: tuple[Record, int] | float,
    speed_m_per_s: float | None,
    who: str,
) -> None:
    """At this moment the camera was in the middle of a ring of some inspection's scan, or at a chainage."""
    source = footage.source
    if source.kind == "picture" or source.running:
        raise InputError("Only a video, or a live run that has ended, can be pinned.")
    if not 0 <= time_s <= source.duration_s:
        raise InputError(f"Give a time from 0 to {source.duration_s:.1f} s.")
    time_s, scan_id, at = round(time_s, 3), None, None
    if isinstance(place, tuple):
        scan_id, (at, chainage_m) = place[0].id, _ring_middle(workspace, record, *place)
        where = f"ring {place[1]}" + f" of {place[0].name}" * (scan_id != record.id)
    else:
        chainage_m, where = place, format_chainage(place)
    logged = source.odometry.route(0.0) if source.odometry else None
    value = Pin(
        words=f"{source.name} at {time_s:.1f} s is at {where}",
        digest=record.inputs[source.number].digest,
        time_s=time_s,
        duration_s=source.duration_s,
        chainage_m=chainage_m,
        scan=scan_id,
        at=at,
        speed_m_per_s=None if speed_m_per_s is None else checked_speed(speed_m_per_s),
        odometry=logged.log if logged else (),
    )
    _store(workspace, record, value, who)


def reverse(workspace: Workspace, record: Record, who: str) -> int:
    """Turn round the direction that the results show. Returns the job that measures the scan that way."""
    value = Direction(
        words="Direction reversed", reverse=not record.options.scan.reverse, over=record.stated_scan.reverse
    )
    _store(workspace, record, value, who)
    return measure_again(workspace, record)


def choose_design(workspace: Workspace, record: Record, design: RingDesign | None, who: str) -> int:
    """Returns the job that measures the scan with it."""
    words = f"Ring design is {design.name}" if design else "Ring design is found from the scan"
    _store(workspace, record, DesignChoice(words=words, design=design, over=record.stated_scan.design), who)
    return measure_again(workspace, record)


def edit_joint(
    workspace: Workspace,
    record: Record,
    scan: GradedScan,
    kind: str,
    remove: WallSpot | None,
    add: WallSpot | None,
    who: str,
    skew_deg: float | None = None,
) -> None:
    """Remove the joint at one spot, add one at another, or with both move it. It shows after `measure_again`.

    `skew_deg` is how far an added intra-ring joint turns clockwise from its ring's lower face to the upper.
    """
    wall_map, spot = WallMap.read(scan.result.folder), add or remove
    if wall_map is None:
        raise InputError(ANALYSE_FIRST)
    if spot is None or not all(map(math.isfinite, (*(add or ()), *(remove or ())))):
        raise InputError("Choose a joint, or a place on the wall.")
    if scan.summary.radius_m is None:
        raise InputError("Joints are measured in circular tunnels only.")
    if not LEAST_ROOM_M < spot[0] < scan.summary.length_m - LEAST_ROOM_M and add and kind == "inter":
        raise InputError("That is outside the scan, or too near its end for a step to be measured.")
    towards = None
    if kind == "intra":
        ring = _ring_holding(scan, spot[0])
        if remove and _ring_holding(scan, remove[0])["ring"] != ring["ring"]:
            raise InputError("An intra-ring joint stays in its ring. Remove it there, and add one here.")
        if add and skew_deg is not None:
            towards = add[0] + ring["end_m"] - ring["start_m"], add[1] + skew_deg
    elif remove and not add:
        _check_removal(scan, remove[0])

    def point(at: WallSpot | None) -> Point | None:
        return at and wall_map.point(at[0], math.radians(at[1]))

    def where(at: WallSpot) -> str:
        if kind == "inter":
            return format_chainage(scan.anchor.origin_m + at[0], 2)
        return f"{at[1]:.1f}° ({clock_position(at[1])})"

    what = "Inter-ring joint" if kind == "inter" else f"Intra-ring joint of ring {ring['ring']}"
    done = f"moved from {where(remove)} to" if add and remove else "added at" if add else "removed at"
    edit = JointEdit("inter" if kind == "inter" else "intra", point(remove), point(add), point(towards))
    _store(workspace, record, Joint(words=f"{what} {done} {where(spot)}", edit=edit), who)


def reject(workspace: Workspace, record: Record, readings: pd.DataFrame, why: str, who: str) -> None:
    """Readings of one joint. They count as not measured from now on."""
    readings, why = readings[readings["step_mm"].notna()], why.strip()
    if readings.empty:
        raise InputError("Nothing is measured here, so there is nothing to reject.")
    if not why or len(why) > LONGEST_REASON:
        raise InputError(f"Say why, in up to {LONGEST_REASON} characters, so that others can judge it.")
    worst = readings.iloc[int(readings["step_mm"].abs().argmax())]
    count = "Reading of" if len(readings) == 1 else f"{len(readings)} readings of up to"
    where = f"ring {worst['ring']}, {worst['angle_deg']:.0f}° ({clock_position(worst['angle_deg'])})"
    words = f"{count} {worst['step_mm']:+.1f} mm rejected at {where}: {why}"
    places = tuple(map(tuple, readings[["x", "y", "z"]].to_numpy().tolist()))
    _store(workspace, record, Rejection(words=words, kind=worst["kind"], places=places, why=why), who)


def undo(workspace: Workspace, record: Record, correction: int, who: str) -> None:
    """Undoing a joint, a direction or a design shows after `measure_again`."""
    if correction not in {each.id for each in record.corrections}:
        raise InputError("This inspection has no such correction.")
    decisions.decide(workspace, record.id, UNDO, {"id": correction}, who)


def measure_again(workspace: Workspace, record: Record) -> int:
    """Returns the job."""
    if record.inputs[0].kind == "live":
        raise InputError("A live run cannot be analysed again.")
    return jobs.submit_again(workspace, record.id, record.name)


def _store(workspace: Workspace, record: Record, value: Value, who: str) -> None:
    with workspace.writing() as database:
        inspections.row_of(database, record.id)
        decisions.append(database, record.id, value.KIND, value.model_dump(mode="json"), who)


def _ring_middle(workspace: Workspace, pinned: Record, scanned: Record, ring: int) -> tuple[Point, float]:
    if scanned.id != pinned.id and scanned.anchor.start_chainage_m is None:
        raise InputError(f"The chainage of {scanned.name} is only assumed. Anchor that scan first.")
    try:
        line = CentreLine.read(scanned.stages["scan", None].folder(workspace))
    except (KeyError, OSError, ValueError) as fault:
        raise InputError(f"{scanned.name} has no scan results. Analyse it again.") from fault
    first, count = scanned.anchor.origin_ring, len(line.starts_m)
    if not 0 <= ring - first < count:
        rings = f"rings {first} to {first + count - 1}" if count else "no rings"
        raise InputError(f"{scanned.name} has {rings}, so there is no ring {ring} to pin to.")
    along_m = float(line.starts_m[ring - first] + line.ends_m[ring - first]) / 2
    return line.point(along_m), scanned.anchor.origin_m + along_m


def _ring_holding(scan: GradedScan, along_m: float) -> pd.Series:
    holding = scan.rings[(scan.rings["start_m"] <= along_m) & (along_m < scan.rings["end_m"])]
    if holding.empty:
        raise InputError("No ring lies there. Add its inter-ring joints and measure again first.")
    return holding.iloc[0]


def _check_removal(scan: GradedScan, along_m: float) -> None:
    beside = scan.rings[(scan.rings[["start_m", "end_m"]] - along_m).abs().min(axis=1) < SAME_JOINT_M]
    if beside["end_m"].max() - beside["start_m"].min() > WIDEST_RING_M:
        raise InputError(f"That would leave a ring wider than {WIDEST_RING_M:g} m. First add the true joint.")
