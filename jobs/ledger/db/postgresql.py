"""A PostgreSQL engine on which no call can hang, whether the network, the server or this process freezes."""

from typing import Any

import psycopg
from sqlalchemy import URL, Connection, Engine, create_engine, event

from jobs.planning.json_text import as_json

MOST_CONNECTIONS = 15
CONNECT_SECONDS = 5
STATEMENT_SECONDS = 30


class _BoundedConnection(psycopg.Connection[Any]):
    """A connection that stops waiting when the server does not answer in time.

    We need our own limit, because a frozen server enforces no statement timeout, and its kernel still answers TCP
    keepalives.
    """

    answer_seconds: float = STATEMENT_SECONDS + 5

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        try:
            return super().wait(gen, interval, timeout or self.answer_seconds)
        except psycopg.errors._WaitTimeout:
            self.pgconn.finish()
            raise psycopg.OperationalError(f"no answer in {self.answer_seconds:g} s") from None


def open_postgresql(url: URL, idle_seconds: float) -> Engine:
    # The pool has no overflow, because overflow connections are closed after use, and under load nearly every request
    # would connect anew. The pool still opens only as many connections as are needed.
    pool = {"pool_size": MOST_CONNECTIONS, "max_overflow": 0, "pool_use_lifo": True, "pool_pre_ping": True}
    engine = create_engine(url.set(drivername="postgresql+psycopg"), json_serializer=as_json, **pool)

    @event.listens_for(engine, "do_connect")
    def connect(_dialect: Any, _record: Any, arguments: Any, options: dict[str, Any]) -> _BoundedConnection:
        options = {"connect_timeout": CONNECT_SECONDS, **options, "autocommit": True}
        connection = _BoundedConnection.connect(*arguments, **options)
        connection.execute(f"SET statement_timeout = {STATEMENT_SECONDS * 1000}")
        connection.execute(f"SET idle_in_transaction_session_timeout = {round(idle_seconds * 1000)}")
        return connection

    return engine


def allow_slow_statements(connection: Connection, seconds: int) -> None:
    """Raises the time limits for a migration. The server's usual limits return when the transaction ends."""
    connection.exec_driver_sql(f"SET LOCAL statement_timeout = {seconds * 1000}")
    connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '1min'")
    driver: Any = connection.connection.driver_connection
    driver.answer_seconds = seconds
