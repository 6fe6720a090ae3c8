"""One way to log for every role: lines of text or of JSON, with the job's id and without secrets."""

import json
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from jobs.redaction import redact
from jobs.settings import Settings

_JOB_ID = re.compile(r"video_[0-9a-f]{32}")
# At INFO these tell of every tick or request; httpx would give a webhook's whole URL, which may hold a token.
_CHATTY = ("alembic", "botocore", "celery.beat", "httpcore", "httpx", "httpx2", "urllib3")

# Not per thread: a process runs one attempt at a time, and its libraries' threads work for that job too.
_current_job: list[str] = []


@contextmanager
def logging_for(job_id: str) -> Iterator[None]:
    _current_job.append(job_id)
    try:
        yield
    finally:
        _current_job.clear()


def set_up_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(as_json=settings.log_format == "json"))
    logging.basicConfig(level=logging.INFO, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in _CHATTY:
        logging.getLogger(name).setLevel(logging.WARNING)


class _Formatter(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        message = redact(record.getMessage())
        trace = redact(self.formatException(record.exc_info)) if record.exc_info else None
        job_id = next(iter(_JOB_ID.findall(message) + _current_job), None)
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        if self._as_json:
            fields = {"time": time, "level": record.levelname, "logger": record.name, "pid": record.process}
            fields |= {"job_id": job_id, "message": message, "traceback": trace}
            return json.dumps({name: value for name, value in fields.items() if value is not None})
        job = f"Job {job_id}: " if job_id and job_id not in message else ""
        return f"[{time} {record.levelname}] {job}{message}" + (f"\n{trace}" if trace else "")
