"""A report's content, as the tables that its PDF, workbook and CSV share."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

import pandas as pd

from pipelines.chainage import clock_position, format_chainage
from pipelines.grading import Status
from pipelines.reports import basis
from pipelines.reports.overview import Overview
from pipelines.reports.standing import Standing
from pipelines.reports.summary import finding
from pipelines.reports.tables import as_csv
from pipelines.reports.words import counts_words
from pipelines.site import site_settings
from pipelines.store.workspace import Workspace
from pipelines.synopsis import RELEASE, Synopsis

OWNER = ("line", "track", "inspection", "date", "simulated")
FINDING = (
    *("id", "what", "level", "state", "course", "superseded", "chainage", "chainage_m", "chainage_assumed"),
    *("from_chainage_m", "to_chainage_m", "ring", "joint", "angle_deg", "clock", "step_mm", "sigma_mm", "limit_mm"),
    *("change_mm", "best_s"),
)
CHANGE = ("kind", "ring", "joint", "chainage", "clock", "before_mm", "after_mm", "change_mm", "detection_mm", "worse")


@dataclass(frozen=True, eq=False)
class Report:
    overview: Overview
    made_at: datetime

    @classmethod
    def now(cls, workspace: Workspace, overview: Overview) -> "Report":
        return cls(overview, datetime.now(site_settings(workspace).zone))

    @property
    def subject(self) -> str:
        tracks, inspections = self.overview.tracks, list(self.overview.inspections.values())
        if len(inspections) == 1:
            return inspections[0].record.name
        lines = list(dict.fromkeys(track.line for track in tracks))
        return ", ".join(lines) if len(lines) <= 3 else f"{len(lines)} lines"

    @property
    def made(self) -> str:
        return f"{self.made_at:%Y-%m-%d %H:%M %Z}"

    @cached_property
    def inspections(self) -> pd.DataFrame:
        """By id, oldest first: those covered, and those that they were compared against."""
        overview = self.overview
        named = {
            own: overview.everything[own] for own in (*overview.inspections, *(it.before for it in overview.attempts))
        }
        table = pd.DataFrame.from_dict({own: _described(it) for own, it in named.items()}, orient="index")
        return table.assign(only_compared_against=~table.index.isin(overview.inspections)).sort_values(
            "date", kind="stable"
        )

    @cached_property
    def about(self) -> list[tuple[str, str]]:
        """Facts by name, for the end of the PDF and the workbook's first sheet."""
        rows = [("Report made", f"{self.made}, by Tunnelscope {RELEASE}")]
        rows += [("Simulated", basis.SIMULATED)] * self.overview.simulated
        for label, column in (("Limits", "limits"), ("Model versions", "model_versions")):
            groups = self.inspections.dropna(subset=column).groupby(column, sort=False)["inspection"]
            for text, names in groups:
                some = ", ".join(names[:5]) + f" and {len(names) - 5} more" * (len(names) > 5)
                rows.append((label, f"{text}." + f" For {some}." * (len(groups) > 1)))
        rows += [(f"Method: {name.lower()}", text) for name, text in basis.METHOD.items()]
        return rows + [("Note", note) for note in self.overview.notes]

    def sheets(self) -> dict[str, pd.DataFrame]:
        overview = self.overview
        names = self.inspections["inspection"]
        changed = self._placed(overview.ever_changed.rename(columns={"after": "inspection"}))
        return {
            "Lines": _lines(overview.tracks),
            "Worst places": self._placed(overview.worst)[[*OWNER, *FINDING, "others"]],
            "Findings": self._placed(overview.findings)[[*OWNER, *FINDING]],
            "Changes": changed.assign(since=changed["before"].map(names))[[*OWNER, "since", *CHANGE]],
            "Comparisons": pd.DataFrame(
                [
                    (names[it.after], names[it.before], it.refusal or counts_words(it.counts))
                    for it in overview.attempts
                ],
                columns=["inspection", "since", "outcome"],
            ),
            "Inspections": self.inspections,
        }

    def csv(self) -> bytes:
        """A row for each finding, and one for each inspection that has none. Any row can be quoted alone."""
        findings = self.overview.findings
        without = self.inspections.index[~self.inspections["only_compared_against"]].difference(
            findings["inspection"].tolist()
        )
        rows = pd.concat([findings, pd.DataFrame({"inspection": without})], ignore_index=True)
        owners = self.inspections.loc[rows["inspection"]].reset_index(drop=True)
        methods = (f"{basis.METHOD['Steps']} {basis.METHOD['Change']}", basis.METHOD["Video"])
        has_scan = owners["scanned_m"].notna() & rows["number"].isna()
        table = self._placed(rows)[[*OWNER, *FINDING]].assign(
            what=rows["what"].fillna(owners["finding"]),
            superseded=rows["superseded"].astype("boolean"),
            limits=owners["limits"],
            method=has_scan.map({True: methods[0], False: methods[1]}),
            model_versions=owners["model_versions"],
            report_made=self.about[0][1],
        )
        # Without its mark, Excel reads UTF-8 names as mojibake.
        return as_csv(table).encode("utf-8-sig")

    def _placed(self, table: pd.DataFrame) -> pd.DataFrame:
        owners = self.inspections.loc[table["inspection"], [*OWNER, "chainage_assumed"]].set_axis(table.index)
        return table.assign(
            **owners.assign(chainage_assumed=owners["chainage_assumed"] & table["ring"].notna()),
            chainage=table["chainage_m"].map(format_chainage, na_action="ignore").astype("str"),
            clock=table["angle_deg"].map(clock_position, na_action="ignore").astype("str"),
        )


def _lines(tracks: list[Standing]) -> pd.DataFrame:
    """A count that rests on nothing is empty."""
    table = pd.DataFrame(tracks).astype({"latest": "str"})
    known = dict.fromkeys(("open", "high"), table["judged"]) | {"joints_changed": table["joints_compared"] > 0}
    known |= dict.fromkeys(("new", "worse"), pd.Series([it.compared for it in tracks]))
    counts = {name: table[name].where(where) for name, where in known.items()}
    return table.assign(**counts).drop(columns=["judged", "refilmed"])


def _described(synopsis: Synopsis) -> dict[str, Any]:
    record, scan = synopsis.record, synopsis.scan
    whole = None if synopsis.fault else synopsis.inspection()
    return {
        "inspection": record.name,
        "line": record.line,
        "track": record.track,
        "date": record.when.isoformat(),
        "date_is": "surveyed" if record.surveyed_on else "analysed",
        "simulated": synopsis.simulated,
        "finding": finding(whole) if whole else f"Unknown. {synopsis.fault}",
        "from_chainage_m": scan.start_m if scan else None,
        "to_chainage_m": scan.end_m if scan else None,
        "chainage_assumed": bool(scan and scan.assumed),
        "scanned_m": scan.measured_m if scan else None,
        "rings": scan.rings if scan else None,
        "readings": scan.readings if scan else None,
        "readings_measured": scan.measured if scan else None,
        "rings_over_ovality_limit": int((synopsis.tally.rings["ovality_status"] == Status.EXCEEDS).sum())
        if scan
        else None,
        "footage": "; ".join(synopsis.footage.extent) if synopsis.footage else None,
        "files": ", ".join(record.names),
        "limits": basis.limits_words(synopsis.limits),
        "model_versions": basis.models_words(whole) if whole else None,
        "notes": " ".join(synopsis.notes),
    }
