"""The script that Streamlit runs for every page."""

from pathlib import Path

import streamlit as st

from app.dashboard import access, markup
from app.dashboard.access import Role
from app.dashboard.links import COMPARE_PAGE, CONTROL_PAGE, CORRECT_PAGE, INSPECTION_PAGE, LINE_PAGE, LIST_PAGE
from app.dashboard.views.account import account_corner
from app.dashboard.views.banner import alarm_banner
from pipelines.faults import explain

HERE = Path(__file__).parent
NEEDS = {"add": Role.OPERATOR, "users": Role.ADMINISTRATOR}


def pages() -> list[st.Page]:
    """Those beyond a user's role are left out of the menu."""
    adds, manages = access.may(NEEDS["add"]), access.user() and access.may(NEEDS["users"])
    return [
        st.Page(LINE_PAGE, title="Line", default=True),
        st.Page(CONTROL_PAGE, title="Control room", url_path="live"),
        st.Page("views/overview.py", title="Overview"),
        st.Page(COMPARE_PAGE, title="Compare"),
        st.Page(LIST_PAGE, title="Inspections", url_path="inspections"),
        st.Page(INSPECTION_PAGE, title="Inspection", visibility="hidden"),
        st.Page(CORRECT_PAGE, title="Corrections", visibility="hidden"),
        st.Page("views/add.py", title="Add inspection", visibility="visible" if adds else "hidden"),
        st.Page("views/limits.py", title="Limits"),
        st.Page("views/users.py", title="Users", visibility="visible" if manages else "hidden"),
    ]


st.set_page_config(page_title="Tunnelscope", page_icon=HERE / "icon.svg", layout="wide")
st.logo(HERE / "logo.svg")
st.html(HERE / "style.css")
st.html(HERE / "account.css")

try:
    page = st.navigation(pages(), position="top")
    account_corner()
    alarm_banner()
    access.require(NEEDS.get(page.url_path, Role.VIEWER))
    page.run()
except Exception as error:
    markup.fault(explain(error))
