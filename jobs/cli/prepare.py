"""What must be done before the first job: the schema, the store and the weights."""

from collections.abc import Sequence
from pathlib import Path

from jobs.catalog import find_model, load_catalog
from jobs.cli.display import say
from jobs.settings import Settings


def migrate_all(settings: Settings) -> None:
    from jobs.ledger.database import Database
    from jobs.ledger.schema import migrate
    from jobs.storage import open_store

    db = Database(settings.database)
    migrate(db)
    db.close()
    open_store(settings.storage, settings.storage_timeout_seconds).prepare()


def download_models(settings: Settings, model_ids: Sequence[str]) -> list[Path]:
    from jobs.gpu.weights import download

    catalog = load_catalog(settings.models)
    folders = []
    for model in [find_model(catalog, model_id) for model_id in model_ids]:
        if isinstance(model.source, str):
            size = f", about {model.download_gb:g} GB the first time" if model.download_gb else ""
            say(f"Fetching {model.id} from {model.source}{size}.")
        folders.append(download(model))
    return folders
