"""The bar that brings a new high alarm to every page."""

CONTROL_PAGE = "views/control.py"


def alarm_banner() -> None:
    """Call it once, before the page runs."""
