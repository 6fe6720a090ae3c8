"""How fast each model has been on each kind of card. Work is counted as in `VideoPlan.work`.

`card_speeds` has the measures. `speeds` has what follows for the average worker of each model, by the cards that serve
it now, or that served it last.
"""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from statistics import fmean, harmonic_mean

from sqlalchemy import Connection, Table, exc, insert, select, update

from jobs.ledger.db.database import Database
from jobs.ledger.db.tables import card_speeds, speeds, workers
from jobs.ledger.jobs.records import About

NEWEST_WEIGHT = 0.3


@dataclass(frozen=True)
class Speed:
    seconds_per_work: float
    price_per_hour: float | None


def record_speed(db: Database, model_id: str, seconds_per_work: float, worker: str | None = None) -> None:
    blended = card_speeds.c.seconds_per_work * (1 - NEWEST_WEIGHT) + seconds_per_work * NEWEST_WEIGHT
    # An insert fails if another worker has just stored the first measure, which is as good as ours.
    with suppress(exc.IntegrityError), db.write() as connection:
        about = About.model_validate(connection.scalar(select(workers.c.about).where(workers.c.name == worker)) or {})
        key, price = {"model": model_id, "card": about.hardware}, {"price_per_hour": about.price_per_hour}
        if not _update(connection, card_speeds, key, price | {"seconds_per_work": blended}):
            connection.execute(insert(card_speeds).values(**key, **price, seconds_per_work=seconds_per_work, workers=1))
        _average(connection, model_id)


def weigh_cards(db: Database) -> None:
    """Counts the workers of each card. A model that has no worker with a measured card keeps its last counts."""
    with db.read() as connection:
        rows = connection.execute(select(workers.c.models, workers.c.about)).all()
        measured = connection.execute(select(card_speeds)).all()
    counts = Counter((model, About.model_validate(about or {}).hardware) for models, about in rows for model in models)
    served = {row.model for row in measured if counts[row.model, row.card]}
    for row in (row for row in measured if row.model in served and row.workers != counts[row.model, row.card]):
        with db.write() as connection:
            key = {"model": row.model, "card": row.card}
            _update(connection, card_speeds, key, {"workers": counts[row.model, row.card]})
            _average(connection, row.model)


def known_speeds(db: Database) -> dict[str, Speed]:
    with db.read() as connection:
        return {
            row.model: Speed(row.seconds_per_work, row.price_per_hour) for row in connection.execute(select(speeds))
        }


def _average(connection: Connection, model_id: str) -> None:
    if not (
        cards := connection.execute(
            select(card_speeds).filter_by(model=model_id).where(card_speeds.c.workers > 0)
        ).all()
    ):
        return
    weights = [card.workers for card in cards]
    # Workers add up in the work that they do in a second, and not in the seconds that they take for it.
    values: dict[str, object] = {"seconds_per_work": harmonic_mean([card.seconds_per_work for card in cards], weights)}
    values["price_per_hour"] = fmean([card.price_per_hour or 0 for card in cards], weights) or None
    if not _update(connection, speeds, {"model": model_id}, values):
        connection.execute(insert(speeds).values(model=model_id, **values))


def _update(connection: Connection, table: Table, key: Mapping[str, str], values: Mapping[str, object]) -> bool:
    return bool(connection.execute(update(table).filter_by(**key).values(values)).rowcount)
