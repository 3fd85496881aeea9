"""Lets every function take a workspace's folder in place of an open `Workspace`."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Concatenate, ParamSpec, Protocol, TypeAlias, TypeVar

from gazehatch.api.arguments import PathLike
from gazehatch.curator.services.workspaces import Workspace
from gazehatch.schemas.errors import BadInput, NotFound

WorkspaceOrFolder: TypeAlias = Workspace | PathLike
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result", covariant=True)


class OnWorkspace(Protocol[Arguments, Result]):
    def __call__(self, workspace: WorkspaceOrFolder, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result: ...


@contextmanager
def opened(workspace: WorkspaceOrFolder) -> Iterator[Workspace]:
    """A folder is never created here, since a mistyped one would answer with no frames."""
    if isinstance(workspace, Workspace):
        yield workspace
        return
    if not isinstance(workspace, str | os.PathLike):
        raise BadInput(f"`workspace` is a Workspace or its folder, and not {type(workspace).__name__}.")
    try:
        found = Workspace(workspace, create=False)
    except NotFound as error:
        raise NotFound(f"There is no workspace at {workspace}. `gazehatch.Workspace(folder)` starts one.") from error
    with found:
        yield found


def on_workspace(function: Callable[Concatenate[Workspace, Arguments], Result]) -> OnWorkspace[Arguments, Result]:
    function.__annotations__["workspace"] = WorkspaceOrFolder

    @wraps(function)
    def call(workspace: WorkspaceOrFolder, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with opened(workspace) as found:
            return function(found, *args, **kwargs)

    return call
