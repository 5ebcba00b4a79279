"""Pieces of page. Streamlit reads Markdown in most labels, so text from users and files goes through here, escaped."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape

import streamlit as st

from app.dashboard.look import STATUS
from pipelines.grading import Status


@dataclass(frozen=True)
class Badge:
    text: str
    style: str

    @classmethod
    def of(cls, status: str) -> "Badge":
        return cls(str(STATUS[status]), status)

    def html(self) -> str:
        return f'<span class="ts-badge {self.style}">{escape(self.text)}</span>'


@dataclass(frozen=True)
class Headline:
    label: str
    value: str
    detail: str
    status: str = Status.OK
    sign: str | None = None
    """Before the value. By default the status's own."""


SIMULATED = Badge("Simulated data", "simulated")


def literal(text: str) -> str:
    """For a label that Streamlit reads as Markdown."""
    escaped = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(text.split()))
    # Emoji, arrows and bare addresses are found after escapes are undone. An unseen joiner breaks them up.
    return re.sub(r"(\\[:@]|\\-(?=\\[->])|\\[<>](?=\\[-=])|www)", "\\1\u2060", escaped)


def title(text: str, detail: str = "", badges: Iterable[Badge] = ()) -> None:
    marks = "".join(badge.html() for badge in badges)
    st.html(f'<div class="ts-title"><h1>{escape(text)}</h1>{marks}<span class="ts-quiet">{escape(detail)}</span></div>')


def heading(text: str, detail: str = "", badges: Iterable[Badge] = ()) -> None:
    marks = " ".join(badge.html() for badge in badges)
    parts = f'<h2 class="ts-heading">{escape(text)}</h2>{marks}<span class="ts-quiet">{escape(detail)}</span>'
    st.html(f'<div class="ts-panel">{parts}</div>')


def badge(shown: Badge) -> None:
    st.html(shown.html(), width="content")


def quiet(text: str) -> None:
    st.html(f'<div class="ts-quiet">{escape(text)}</div>')


def notice(text: str) -> None:
    st.html(f'<div class="ts-notice" role="status">{escape(text)}</div>')


def fault(text: str) -> None:
    st.html(f'<div class="ts-notice fault" role="alert">{escape(text)}</div>')


def unknown_panel(text: str, title: str = "") -> None:
    """In the place of a view that there is nothing to draw for."""
    if title:
        heading(title)
    st.html(f'<div class="ts-unknown not_measured" role="status"><span>{escape(text)}</span></div>')


def report(text: str) -> None:
    st.html(f'<div class="ts-report">{escape(text)}</div>')


def notes(lines: Iterable[str]) -> None:
    if items := "".join(f'<div role="listitem">{escape(line)}</div>' for line in lines):
        st.html(f'<div class="ts-notes" role="list">{items}</div>')


def facts(rows: Mapping[str, str]) -> None:
    cells = "".join(f"<tr><td>{escape(name)}</td><td>{escape(value)}</td></tr>" for name, value in rows.items())
    st.html(f'<table class="ts-facts">{cells}</table>')


def table(rows: Sequence[Mapping[str, str]]) -> None:
    """Each row is by heading."""
    head = "".join(f"<th>{escape(name)}</th>" for name in rows[0])
    body = "".join(f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in row.values())}</tr>" for row in rows)
    st.html(f'<table class="ts-table"><tr>{head}</tr>{body}</table>')


def headlines(items: Iterable[Headline]) -> None:
    def cell(item: Headline) -> str:
        sign = "" if item.status == Status.OK else f"{item.sign or STATUS[item.status].sign} "
        return (
            f'<div class="ts-figure {item.status}"><div class="ts-quiet">{escape(item.label)}</div>'
            f'<b>{sign}{escape(item.value)}</b> <span class="ts-quiet">{escape(item.detail)}</span></div>'
        )

    st.html(f'<div class="ts-figures">{"".join(map(cell, items))}</div>')
