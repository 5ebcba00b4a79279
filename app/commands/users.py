"""`tunnelscope users`."""

import sys
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from app.signin.accounts import Accounts, Role

_ROLES = click.Choice(("viewer", "operator", "administrator"), case_sensitive=False)
# No option takes the password itself: any user of the machine can read a command line.
_stdin_option = click.option("--password-stdin", is_flag=True, help="Read the password from standard input.")


@click.group(short_help="Manage who can sign in to the dashboard.")
def users() -> None:
    """Manage who can sign in to the dashboard. A change applies at once, and signs that user out.

    Viewers only look. Operators also handle alarms, add inspections and correct them. Administrators also edit limits,
    designs and users, and delete.
    """


@users.command()
@click.argument("name")
@click.option("--role", type=_ROLES, default="viewer", show_default=True)
@_stdin_option
def add(name: str, role: str, password_stdin: bool) -> None:
    """Add a user, asking for their password."""
    user = _accounts().add(name, _role(role), _password(password_stdin))
    click.echo(f"Added {user.name} as {user.role.word}.")


@users.command("list")
def list_users() -> None:
    """List the users and their roles."""
    listed = [f"{user.role.word:<14} {user.name}" for user in _accounts().users()]
    click.echo("\n".join(listed) or "There are no users.")


@users.command()
@click.argument("name")
@click.argument("role", type=_ROLES)
def role(name: str, role: str) -> None:
    """Change a user's role."""
    _accounts().change(name, role=_role(role))
    click.echo(f"The role of {name} is now {role}.")


@users.command()
@click.argument("name")
@_stdin_option
def password(name: str, password_stdin: bool) -> None:
    """Set a user's password."""
    _accounts().change(name, password=_password(password_stdin))
    click.echo(f"The password of {name} is changed.")


@users.command()
@click.argument("name")
def remove(name: str) -> None:
    """Remove a user. Their decisions stay, under their name."""
    _accounts().remove(name)
    click.echo(f"Removed {name}.")


def _accounts() -> "Accounts":
    from app.signin.accounts import Accounts
    from pipelines.store.workspace import Workspace

    return Accounts(Workspace.open())


def _role(word: str) -> "Role":
    from app.signin.accounts import Role

    return Role[word.upper()]


def _password(from_stdin: bool) -> str:
    if not from_stdin:
        return click.prompt("Password", hide_input=True, confirmation_prompt=True)
    try:
        # A file saved on Windows may start with a mark and end with two characters, and neither can be typed.
        return sys.stdin.buffer.readline().decode("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError:
        raise click.ClickException("The password is not UTF-8 text. Save it as UTF-8, or type it.") from None
