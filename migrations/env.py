"""Run by `jobs.ledger.db.schema`, which supplies the connection and owns the transaction."""

from alembic import context

from jobs.ledger.db.tables import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata, render_as_batch=True)
context.run_migrations()
