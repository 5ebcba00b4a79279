"""The ring designs that a site has saved, beside the shipped ones. An inspection keeps a copy of its own."""

from dataclasses import asdict

from pydantic import TypeAdapter

from pipelines.errors import InputError
from pipelines.scan import designs
from pipelines.scan.designs import RingDesign
from pipelines.store import decisions
from pipelines.store.workspace import Workspace

KIND = "ring_design"


def own_designs(workspace: Workspace) -> dict[str, RingDesign]:
    with workspace.reading() as database:
        latest = {
            made.value["name"]: made.value["design"] for made in decisions.history(database, decisions.SITE, KIND)
        }
    return {name: TypeAdapter(RingDesign).validate_python(table) for name, table in sorted(latest.items()) if table}


def all_designs(workspace: Workspace) -> tuple[RingDesign, ...]:
    return (*own_designs(workspace).values(), *designs.shipped_designs())


def find_design(workspace: Workspace, name_or_file: str) -> RingDesign:
    """A saved or shipped design by its name, or the one design in a file."""
    own = own_designs(workspace)
    try:
        return own.get(name_or_file) or designs.find_design(name_or_file)
    except InputError as fault:
        if not own:
            raise
        raise InputError(f"{fault} This workspace also has {', '.join(own)}.") from fault


def save_design(workspace: Workspace, design: RingDesign, who: str) -> None:
    """It takes the place of a saved one of the same name."""
    if not design.name.strip():
        raise InputError("Give the design a name.")
    if design.name in {shipped.name for shipped in designs.shipped_designs()}:
        raise InputError(f"{design.name} is a shipped design, which stays as it is. Save yours under another name.")
    decisions.decide(workspace, decisions.SITE, KIND, {"name": design.name, "design": asdict(design)}, who)


def remove_design(workspace: Workspace, name: str, who: str) -> None:
    decisions.decide(workspace, decisions.SITE, KIND, {"name": name, "design": None}, who)
