"""`withdraw`, `purge` and `erase-faces`."""

from typing import Annotated

import typer

from gazehatch.cli.options import (
    DEFAULT_WORKSPACE,
    StudyOption,
    WorkspaceOption,
    YesOption,
    agrees,
    open_workspace,
    require,
)
from gazehatch.cli.output import remind
from gazehatch.curator import services
from gazehatch.schemas.counting import counted
from gazehatch.schemas.errors import BadInput, Conflict

YesToHubOption = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask, and rewrite the Hub's history too.")]

commands = typer.Typer()


@commands.command()
def withdraw(
    participant: Annotated[str, typer.Argument(help="A pseudonym, an imported ID or a recruiting ID.")],
    yes: YesToHubOption = False,
    study: StudyOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Erase a person from the workspace, from its releases and their copies, and from the Hub."""
    opened = open_workspace(workspace)
    whom = services.withdrawal.identify(opened, participant, study)
    if whom.is_guess:
        typer.echo(f"Nobody is known as {participant!r} now. Finishing what was interrupted; check that it is them.")
    elif whom.study:
        require(yes, f"Erase {whom.pseudonyms[0]} of the study {whom.study} for good, and retire their releases?")
    done = services.withdrawal.withdraw(opened, whom.pseudonyms, purge_confirmed=yes)
    typer.echo(f"Erased {', '.join(done.pseudonyms)} from the workspace.")
    if done.retired:
        reissue = f"gazehatch release reissue {done.retired[-1]} NEW_VERSION"
        typer.echo(f"Retired {', '.join(done.retired)}. Release the others again with `{reissue}`.")
    foreign = [f"{repo_id} on the Hub is another workspace's, and stays as it is." for repo_id in done.foreign]
    typer.echo("\n- ".join(["Out of reach:", *done.out_of_reach, *foreign]))
    _purge_each(opened, [each for each, confirmed in done.purges.items() if confirmed or agrees(_purge_question(each))])
    remind(opened)


@commands.command()
def purge(
    repo_id: Annotated[
        str | None, typer.Argument(help="Purged again if it was before. By default, all that need it.")
    ] = None,
    yes: YesOption = False,
    deleted: Annotated[bool, typer.Option("--deleted", help="You deleted REPO_ID, so only stop reminding.")] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Erase people who withdrew, and faces past their retention period, from the Hub's files and history."""
    opened = open_workspace(workspace)
    if deleted:
        if repo_id is None:
            raise BadInput("Name the repository that you deleted: `gazehatch purge REPO_ID --deleted`.")
        services.withdrawal.forget(opened, repo_id)
        return typer.echo(f"Recorded that {repo_id} is deleted.")
    services.withdrawal.finish_interrupted(opened)
    repo_ids = services.withdrawal.to_purge(opened, repo_id=repo_id)
    for each in repo_ids:
        require(yes, _purge_question(each))
    _purge_each(opened, repo_ids)
    if not repo_ids:
        typer.echo(f"There is nothing to purge from {repo_id or 'the Hub'}.")
    return remind(opened)


@commands.command()
def erase_faces(
    yes: YesToHubOption = False,
    even_unprocessed: Annotated[
        bool, typer.Option("--even-unprocessed", help="Also erase clips without sound results, and lose their frames.")
    ] = False,
    study: StudyOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Erase the raw clips and faces of everyone whose retention period has ended, also in releases and on the Hub."""
    opened = open_workspace(workspace)
    study_id = services.studies.find(opened, study).id
    status = services.retention.status(opened, study_id)
    if due := len(status.due):
        warnings = "".join(f"{person} {obstacle}\n" for person, obstacle in status.obstacles.items())
        question = (
            f"Erase the raw clips of {counted(due, 'participant')}? They can never be processed again, "
            "and any release with their faces is retired."
        )
        require(yes, warnings + question)
    erasure = services.retention.erase_raw_faces(opened, study_id, even_unprocessed=even_unprocessed)
    typer.echo(
        f"Erased the raw clips of {counted(erasure.erased, 'participant')}." if due else "Nobody's period has ended."
    )
    for line in erasure.notes:
        typer.echo(line)
    holding = services.withdrawal.to_purge(opened, study_id=study_id, faces_only=True)
    _purge_each(opened, [each for each in holding if yes or agrees(_purge_question(each))])
    if erasure.failures:
        raise Conflict("\n".join([*erasure.reasons, "A copy still holds an erased face."]))
    if erasure.waiting:
        raise Conflict("\n".join([*erasure.reasons, "If that cannot succeed, --even-unprocessed gives up the frames."]))
    remind(opened)


def _purge_question(repo_id: str) -> str:
    return f"Delete the retired tags of {repo_id} on the Hub, and rewrite its history for good?"


def _purge_each(workspace: "services.workspaces.Workspace", repo_ids: list[str]) -> None:
    def tell(repo_id: str, out_of_reach: list[str]) -> None:
        typer.echo("\n- ".join([f"Purged {repo_id}. Out of reach:", *out_of_reach]))

    services.withdrawal.purge_each(workspace, repo_ids, tell)
