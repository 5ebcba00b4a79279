"""Running an inspection: check the files, make each stage that is not cached, store the outcome, and describe it."""

from pipelines.cluster import Cluster
from pipelines.describe.stage import write_reports
from pipelines.inputs import gather
from pipelines.obtain import obtain_all
from pipelines.request import Request
from pipelines.scan.stage import scan_work
from pipelines.store import digests, drafts, inspections
from pipelines.store.workspace import Workspace
from pipelines.video.stages import footage_work
from pipelines.work import Progress, part_of
from serving.folder import ServerFolder

# The parts of the progress bar that reading the files for their digests, and writing scene reports, take.
DIGEST_SHARE = 0.05
REPORTS_SHARE = 0.3


def run_inspection(
    workspace: Workspace,
    request: Request,
    progress: Progress = lambda *_: None,
    server: ServerFolder | None = None,
    cluster: Cluster | None = None,
) -> str:
    """Returns the inspection's id. A file that cannot be used raises InputError, and nothing is stored for it.

    Models run on `server`, or in this process without one. On a `cluster` they run on its nodes.
    """
    request, inputs, stamps = gather(workspace, request, part_of(progress, 0, DIGEST_SHARE))
    request = inspections.corrected(workspace, request, inputs)
    described = request.options.describe and any(item.kind != "scan" for item in inputs)
    writer = None
    if described:
        from pipelines.describe.route import describer  # A scan has no use for the language clients' load time.

        writer = describer(workspace)
    workspace.sweep()
    drafts.sweep(workspace)
    plan = scan_work(inputs, request.options.scan, server, cluster)
    plan += footage_work(inputs, request.options, None if cluster else server)
    share = 1 - DIGEST_SHARE - (REPORTS_SHARE if writer else 0)
    results = obtain_all(workspace, plan, inputs, stamps, part_of(progress, DIGEST_SHARE, share), cluster)
    with workspace.writing() as database:
        for item in inputs:
            digests.remember(database, item.path, stamps[item.path], item.digest)
        stored = inspections.save(workspace, database, request, inputs, results)
    if writer:
        record = inspections.find(workspace, stored)
        write_reports(workspace, record, writer, part_of(progress, 1 - REPORTS_SHARE, REPORTS_SHARE))
    return stored
