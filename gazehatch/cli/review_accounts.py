"""`review link` and `review accounts`: who may open the curator's app."""

import sys
from typing import Annotated

import typer

from gazehatch.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption, open_workspace
from gazehatch.cli.output import print_rows
from gazehatch.curator import services

ROLE_HELP = "curator, who can do everything, or reviewer, who can only judge."

access = typer.Typer()
accounts = typer.Typer(
    help="Curators' and reviewers' accounts. A password is asked for, or read from standard input.",
    no_args_is_help=True,
)
access.add_typer(accounts, name="accounts")


@access.command()
def link(
    name: Annotated[str, typer.Argument(help="Whom it signs in.")] = "owner",
    url: Annotated[str | None, typer.Option(help="The server's address. Default: that of the running one.")] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Print a link that signs its holder in, for 24 hours."""
    opened = open_workspace(workspace)
    typer.echo(services.serving.base_url(opened, url) + services.accounts.login_path(opened, name))


@accounts.command("list")
def list_(as_json: JsonOption = False, workspace: WorkspaceOption = DEFAULT_WORKSPACE) -> None:
    """Every account."""
    curators = services.accounts.list_curators(open_workspace(workspace))
    rows = [{"name": each.name, "has_password": each.has_password, "role": each.role} for each in curators]
    print_rows(rows, as_json, "There is no account yet.")


@accounts.command()
def add(
    name: str,
    role: Annotated[str, typer.Option(help=ROLE_HELP)] = "curator",
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Add an account."""
    name = services.accounts.add_curator(open_workspace(workspace, create=True), name, _read_password(), role)
    typer.echo(f"{name} can now sign in.")


@accounts.command()
def password(name: str, workspace: WorkspaceOption = DEFAULT_WORKSPACE) -> None:
    """Set a password. It signs the account out everywhere, and ends its links."""
    name = services.accounts.set_password(open_workspace(workspace), name, _read_password())
    typer.echo(f"The password of {name} is set.")


@accounts.command()
def role(
    name: str, role: Annotated[str, typer.Argument(help=ROLE_HELP)], workspace: WorkspaceOption = DEFAULT_WORKSPACE
) -> None:
    """Change an account's role. It holds at once, also where the account is signed in."""
    name = services.accounts.set_role(open_workspace(workspace), name, role)
    typer.echo(f"{name} is now a {role}.")


@accounts.command()
def remove(name: str, workspace: WorkspaceOption = DEFAULT_WORKSPACE) -> None:
    """Remove an account. Its decisions stay."""
    name = services.accounts.remove_curator(open_workspace(workspace), name)
    typer.echo(f"Removed {name}.")


def _read_password() -> str:
    if sys.stdin.isatty():
        return typer.prompt("Password", hide_input=True, confirmation_prompt=True)
    return sys.stdin.readline().rstrip("\r\n")
