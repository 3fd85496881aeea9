"""Session stages that only a release runs. Their artifacts are kept until the session's result is replaced."""

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
from sqlalchemy import delete, select

from gazehatch.curator.pipeline.artifacts import BATCH_ROWS, read_batches, write_artifact
from gazehatch.curator.pipeline.graph import Graph, digest_of
from gazehatch.curator.pipeline.inputs import Inputs
from gazehatch.curator.pipeline.stage import Stage
from gazehatch.curator.pipeline.stages import STAGES
from gazehatch.curator.pipeline.work import has_raw_clips
from gazehatch.curator.storage.files import Files
from gazehatch.curator.storage.keys import derived_folder
from gazehatch.curator.storage.runs import new_attempt
from gazehatch.curator.storage.workspace import Workspace
from gazehatch.schemas.columns.column import names
from gazehatch.schemas.errors import BadInput, Conflict
from gazehatch.schemas.sources import ProcessedSession
from gazehatch.schemas.tables.recordings import Artifact, DerivedFile, RecordingSession


class NotStored(Exception):
    """The stage has not run for this session, and a runner without a lease may not run it."""


@dataclass(frozen=True)
class StageRunner:
    workspace: Workspace
    files: Files
    """Those of the study's release lease, so that no other process runs these stages meanwhile."""
    may_run: bool = True

    def batches(self, stage: Stage, session: ProcessedSession) -> Iterator[pa.Table]:
        """All of the stage's columns for the session's frames, in order. It runs first if it has not yet."""
        graph = Graph([*STAGES.values(), stage])
        digest = digest_of(graph.digests[stage.name], session.folder)
        folder = self._stored(stage, session, digest) or self._make(graph, stage, session, digest)
        with_stage = session.model_copy(update={"folders": session.folders | {stage.name: folder}})
        return read_batches(self.files, graph, with_stage, names(stage.columns), 0, session.frame_count, BATCH_ROWS)

    def _stored(self, stage: Stage, session: ProcessedSession, digest: str) -> str | None:
        with self.workspace.reading() as db:
            own = select(Artifact.folder).filter_by(subject=session.session, stage=stage.name, digest=digest)
            found = db.scalars(select(DerivedFile).filter_by(session_id=session.session, folder=db.scalar(own))).all()
        return found[0].folder if found and all(self.files.has(file.key, file.sha256) for file in found) else None

    def _make(self, graph: Graph, stage: Stage, session: ProcessedSession, digest: str) -> str:
        """The files count only once their rows are inserted. Those of a killed attempt go with the next one."""
        if not self.may_run:
            raise NotStored
        parent, prefix = derived_folder(session.participant, session.session), f"{session.session}-{stage.name}-"
        earlier = [f"{parent}/{name}" for name in self.files.children(parent) if name.startswith(prefix)]
        with self.workspace.writing() as db:
            db.execute(delete(Artifact).filter_by(subject=session.session, stage=stage.name))
            db.execute(delete(DerivedFile).filter_by(session_id=session.session).where(DerivedFile.folder.in_(earlier)))
        for folder in earlier:
            self.files.remove(folder)

        folder = f"{parent}/{prefix}{digest}_{new_attempt()}"
        try:
            batches = stage.run(Inputs(self.files, graph, stage, session, {}), stage.parameters)
            write_artifact(self.files, stage, folder, batches, session.frame_count)
            self._record(stage, session, digest, folder)
        except BaseException as error:
            self.workspace.files.remove(folder)
            if isinstance(error, BadInput):
                raise BadInput(f"The {stage.name} of session {session.session} need its raw clips. {error}") from error
            raise
        return folder

    def _record(self, stage: Stage, session: ProcessedSession, digest: str, folder: str) -> None:
        checksums = {key: self.files.sha256(key) for key in self.files.sizes(folder)}
        with self.workspace.writing() as db:
            present = db.scalar(select(RecordingSession).filter_by(id=session.session).where(has_raw_clips()))
            if not (present and present.processed and present.processed.folder == session.folder):
                raise Conflict(f"Session {session.session} was erased or processed again meanwhile. Try again.")
            own = {"session_id": session.session, "folder": folder}
            db.add_all(DerivedFile(key=key, sha256=sha256, **own) for key, sha256 in checksums.items())
            made = {"stage": stage.name, "digest": digest, "version": stage.version}
            db.add(Artifact(subject=session.session, revision=present.processed_revision, **made, **own))
