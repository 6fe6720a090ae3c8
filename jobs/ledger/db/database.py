"""Provides connections, transactions and a clock that work alike on PostgreSQL and SQLite."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import (
    URL,
    Connection,
    Double,
    Engine,
    Integer,
    Table,
    Text,
    create_engine,
    event,
    exc,
    insert,
    make_url,
    select,
    text,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from jobs.errors import ConfigurationError, ServiceError
from jobs.ledger.db.postgresql import open_postgresql
from jobs.planning.json_text import as_json
from jobs.settings import ESCAPING_ADVICE

T = TypeVar("T")

TIMEOUT_SECONDS = 30
CHUNK_BYTES = 4 << 20


class Now(FunctionElement[float]):
    """Unix seconds on the database's clock, so that leases do not depend on the workers' clocks."""

    type = Double()
    inherit_cache = True


@compiles(Now, "postgresql")
def _now_on_postgresql(*_: Any, **__: Any) -> str:
    return "date_part('epoch', statement_timestamp())"


@compiles(Now, "sqlite")
def _now_on_sqlite(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


class Today(FunctionElement[str]):
    """The date in UTC on the database's clock, such as 2026-12-31."""

    type = Text()
    inherit_cache = True


@compiles(Today, "postgresql")
def _today_on_postgresql(*_: Any, **__: Any) -> str:
    return "to_char(statement_timestamp() AT TIME ZONE 'UTC', 'YYYY-MM-DD')"


@compiles(Today, "sqlite")
def _today_on_sqlite(*_: Any, **__: Any) -> str:
    return "date('now')"


class Position(FunctionElement[int]):
    """Where the second text first occurs in the first, or 0. On PostgreSQL this takes half the time of LIKE."""

    type = Integer()
    inherit_cache = True


@compiles(Position, "postgresql")
def _position_on_postgresql(element: Position, compiler: Any, **options: Any) -> str:
    return f"strpos({compiler.process(element.clauses, **options)})"


@compiles(Position, "sqlite")
def _position_on_sqlite(element: Position, compiler: Any, **options: Any) -> str:
    return f"instr({compiler.process(element.clauses, **options)})"


class Database:
    def __init__(self, url: str, idle_seconds: float = TIMEOUT_SECONDS) -> None:
        """Opens the database at `url`.

        PostgreSQL ends a transaction that has been idle for `idle_seconds`, so that a frozen worker cannot keep its
        job's row locked.
        """
        try:
            parsed = make_url(url)
        except (exc.ArgumentError, ValueError):
            parsed = None
        if parsed and parsed.get_backend_name() == "sqlite" and parsed.database:
            self.engine = _open_sqlite(parsed)
        elif parsed and parsed.get_backend_name() in ("postgres", "postgresql") and "@" not in (parsed.host or ""):
            self.engine = open_postgresql(parsed, idle_seconds)
        else:
            raise ConfigurationError(
                f"LONGTAKE_DATABASE_URL must be postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE. "
                f"{ESCAPING_ADVICE}."
            )
        # Hide SQL parameters from tracebacks, because a webhook's URL may be a secret.
        self.engine.hide_parameters = True
        # This is told how many bytes are about to be read, when that may be many. It can hold the reader back, so no
        # transaction may be open. The API uses it to keep several requests from doing so at once.
        self.before_large_read: Callable[[int], None] = lambda _: None

    def read(self) -> AbstractContextManager[Connection]:
        """Returns a connection for reading.

        On PostgreSQL it begins no transaction. Each statement there gets its own snapshot anyway, so a transaction
        would only cost time.
        """
        return self._transaction(sqlite="BEGIN", postgresql=None)

    def snapshot(self) -> AbstractContextManager[Connection]:
        """Returns a connection for reading, on which all statements see the database as of the same moment."""
        return self._transaction(sqlite="BEGIN", postgresql="BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def write(self) -> AbstractContextManager[Connection]:
        # On SQLite, take the write lock at the start. A transaction that reads first and writes later fails at once if
        # another writer has committed in between.
        return self._transaction(sqlite="BEGIN IMMEDIATE", postgresql="BEGIN")

    def now(self) -> float:
        with self.read() as connection:
            return connection.execute(select(Now())).scalar_one()

    def close_after_use_while(self, condition: Callable[[], bool]) -> None:
        """A connection keeps a buffer as large as the largest row that it has carried, until it is closed."""

        @event.listens_for(self.engine, "checkin")
        def close(_: Any, record: Any) -> None:
            if condition():
                record.close()

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _transaction(self, **begin_by_dialect: str | None) -> Iterator[Connection]:
        """Runs the dialect's own BEGIN statement, if it has one. Both drivers are set not to begin transactions."""
        try:
            with self.engine.begin() as connection:
                if begin := begin_by_dialect[connection.dialect.name]:
                    connection.exec_driver_sql(begin)
                yield connection
        except (exc.OperationalError, exc.InterfaceError, exc.InternalError) as error:
            raise ServiceError("database", error.orig) from error
        except exc.TimeoutError as error:
            raise ServiceError("database", "all connections are busy") from error


def in_chunks(items: Iterable[T], size: int = 1000, bytes_of: Callable[[T], int] | None = None) -> Iterator[list[T]]:
    """Splits `items` into lists, so that the caller can run one statement for each.

    That keeps every statement short, and quick to build. A transaction looks idle to PostgreSQL while Python builds its
    next statement, and is ended if that takes too long. With `bytes_of`, a list also ends after a few megabytes.
    """
    chunk, total = [], 0
    for item in items:
        chunk.append(item)
        total += bytes_of(item) if bytes_of else 0
        if len(chunk) == size or total >= CHUNK_BYTES:
            yield chunk
            chunk, total = [], 0
    if chunk:
        yield chunk


def insert_rows(connection: Connection, table: Table, rows: list[dict[str, Any]]) -> None:
    """Takes rows that have the same keys, and only plain values."""
    if connection.dialect.name != "postgresql":
        connection.execute(insert(table), rows)
        return
    # The driver would send a statement for each row, which takes several times as long as one for all of them.
    names = ", ".join(f'"{name}"' for name in rows[0])
    source = f"SELECT {names} FROM json_populate_recordset(NULL::{table.name}, CAST(:rows AS json))"
    connection.execute(text(f"INSERT INTO {table.name} ({names}) {source}"), {"rows": as_json(rows)})


def _open_sqlite(url: URL) -> Engine:
    Path(url.database or "").parent.mkdir(parents=True, exist_ok=True)
    options = {"timeout": TIMEOUT_SECONDS, "isolation_level": None}
    engine = create_engine(url, connect_args=options, json_serializer=as_json)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine
