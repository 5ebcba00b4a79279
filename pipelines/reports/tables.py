"""The CSV tables of an inspection."""

import math
from collections.abc import Mapping

import pandas as pd

from pipelines.inspection import Inspection
from pipelines.reports.footage import event_rows, gap_rows

COLUMNS = {
    "sections": ("chainage_m", "x", "y", "z", "radius_m", "width_m", "height_m"),
    "rings": (
        *("ring", "chainage_m", "x", "y", "z", "width_m", "design", "key_angle_deg"),
        *("horizontal_diameter_m", "vertical_diameter_m", "ovality_permille", "ovality_status", "partial"),
        *("inter_step_mm", "inter_status", "inter_measured_share"),
        *("intra_step_mm", "intra_status", "intra_measured_share"),
    ),
    "dislocations": (
        *("kind", "ring", "joint", "chainage_m", "angle_deg", "x", "y", "z"),
        *("step_mm", "sigma_mm", "status", "reason", "limit_mm"),
    ),
    "hazards": (
        *("id", "class", "level", "chainage_m", "ring", "angle_deg", "start_s", "end_s", "state"),
        *("joint", "step_mm", "sigma_mm", "limit_mm", "from_angle_deg", "to_angle_deg", "readings"),
        *("source", "from_chainage_m", "to_chainage_m", "best_s", "side", "near", "score", "frames"),
    ),
    "gaps": ("source", "start_s", "end_s", "start_chainage_m", "end_chainage_m", "reason"),
}
# A tenth of a millimetre for lengths in metres.
DECIMALS = {"x": 4, "y": 4, "z": 4, "m": 4, "mm": 3, "deg": 3, "permille": 2, "share": 3, "s": 3}
# A spreadsheet runs a cell that starts like this as a formula.
FORMULA = r"^(?:\s*[=+\-@]|[\t\r])"


def tables(inspection: Inspection, states: Mapping[str, str] | None = None) -> dict[str, pd.DataFrame]:
    """By name, without `.csv`. `states` are by hazard id; one that is not among them is open."""
    hazards = _hazards(inspection)
    found = {"hazards": hazards.assign(state=[str((states or {}).get(hazard, "open")) for hazard in hazards["id"]])}
    if inspection.footage:
        found["gaps"] = pd.DataFrame([row for footage in inspection.footage for row in gap_rows(footage)])
    if scan := inspection.scan:
        readings = scan.readings.sort_values(["ring", "kind", "joint", "angle_deg"], kind="stable")
        found |= {"sections": scan.sections, "rings": scan.rings, "dislocations": readings}
    return {name: found[name].reindex(columns=list(columns)) for name, columns in COLUMNS.items() if name in found}


def as_csv(table: pd.DataFrame) -> str:
    """Unknown is an empty field, and text that a spreadsheet would run gets a leading apostrophe."""
    table = table.copy()
    for name, column in table.items():
        if pd.api.types.is_float_dtype(column):
            # Adding zero turns -0.0 into 0.0.
            table[name] = column.astype(float).round(DECIMALS.get(str(name).rpartition("_")[2], 4)) + 0.0
        elif pd.api.types.is_bool_dtype(column):
            table[name] = column.map({True: "true", False: "false"})
        elif not pd.api.types.is_numeric_dtype(column):
            text = column.astype("str")
            table[name] = text.mask(text.str.contains(FORMULA), "'" + text)
    return table.to_csv(index=False, lineterminator="\n")


def _hazards(inspection: Inspection) -> pd.DataFrame:
    rows: list[dict] = []
    if inspection.scan:
        for event in inspection.scan.events.sort_values(["ring", "kind", "joint", "angle_deg"]).to_dict("records"):
            rows.append(event | {"id": f"step-{event['reading']}", "class": f"{event['kind']}_ring_step"})
    for footage in inspection.footage:
        rows += [row | {"ring": inspection.ring_at(row.get("chainage_m", math.nan))} for row in event_rows(footage)]
    whole_numbers = dict.fromkeys(("ring", "joint", "readings", "frames"), "Int64")
    return pd.DataFrame(rows, columns=list(COLUMNS["hazards"])).astype(whole_numbers)
