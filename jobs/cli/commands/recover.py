"""The `recover` command."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Option

from jobs.cli.display.output import print_result, say
from jobs.cli.flags.common import AsJson
from jobs.errors import LongtakeError
from jobs.settings import load_settings

if TYPE_CHECKING:
    from jobs.runtime.recovery import Report

LINES_SHOWN = 20
_DECISIONS = {
    "revision": "Revisions of batches",
    "cancel": "Cancels",
    "withdrawal": "Withdrawals of keys",
    "terms": "Changes to owners' shares and caps",
}


def recover(
    dry_run: Annotated[bool, Option("--dry-run", help="Say what would be done, and change nothing.")] = False,
    delete_unknown: Annotated[
        bool, Option("--delete-unknown", help="Afterwards, delete the objects that the database knows nothing of.")
    ] = False,
    installation: Annotated[
        str | None, Option(metavar="ID", help="For a new, empty database: the storage's folder to take over.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """After a restore of the database, bring back the videos and the decisions since the backup."""
    from jobs.ledger.db.schema import check_schema
    from jobs.ledger.objects.installation import take_over_installation
    from jobs.runtime import collect, recovery
    from jobs.runtime.marker import find_marker
    from jobs.runtime.services import Services

    if dry_run and delete_unknown:
        raise BadParameter("Give either --dry-run, which lists the unknown objects, or --delete-unknown.")
    services = Services(load_settings())
    check_schema(services.db)
    if installation and installation != services.installation:
        services.installation = installation
        if not installation.isalnum() or find_marker(services) is None:
            raise BadParameter(f"The storage has no folder {installation!r} with a `marker` in it.")
        if not dry_run:
            take_over_installation(services.db, installation)
    report = recovery.recover(services, dry_run=dry_run)
    deleted = collect.delete_unknown(services) if delete_unknown and not report.unusable else None
    print_result(
        asdict(report) | {"dry_run": dry_run, "deleted_unknown": deleted},
        as_json,
        lambda _: _tell(report, dry_run, deleted),
    )
    if delete_unknown and report.unusable:
        advice = "Upgrade Longtake, or move those manifests and their videos out of the storage."
        raise LongtakeError(f"Nothing was deleted, because a manifest that cannot be used may name it. {advice}")


def _tell(report: "Report", dry_run: bool, deleted: int | None) -> None:
    from jobs.runtime.disk import as_size

    say(f"The database is {'behind' if report.was_behind else 'in step with'} its storage.")
    _list(f"Videos {'to adopt' if dry_run else 'adopted'}", report.adopted, always=True)
    for kind, count in report.replayed.items():
        print(f"{_DECISIONS[kind]} {'to replay' if dry_run else 'replayed'}: {count}")
    _list("Videos that are kept in the storage, although their job has ended without them", report.spare_videos)
    _list(
        "Manifests and entries of the journal that cannot be used",
        [f"{key}: {cause}" for key, cause in report.unusable.items()],
    )
    _list("Completed jobs whose video is gone, as it is if they were deleted after the backup", report.missing_videos)
    size = as_size(sum(entry.size for entry in report.unknown))
    # A video without a manifest is what an operator would least want to miss.
    keys = sorted((entry.key for entry in report.unknown), key=lambda key: not key.endswith("/video.mp4"))
    _list(f"Objects that the database knows nothing of ({size})", keys)
    if deleted is not None:
        say(f"Deleted {deleted} unknown objects.")
    elif keys:
        say("They are kept. To delete them, run `longtake recover --delete-unknown`.")
    if dry_run:
        say("Nothing was changed.")
    elif report.was_behind:
        say("Deletes and collection work again.", style="green")


def _list(heading: str, lines: Sequence[str], *, always: bool = False) -> None:
    if lines or always:
        print(f"{heading}: {len(lines)}")
    for line in lines[:LINES_SHOWN]:
        print(f"  {line}")
    if len(lines) > LINES_SHOWN:
        print(f"  and {len(lines) - LINES_SHOWN} more, which --json lists")
