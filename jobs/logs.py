"""One way to log for every role: lines of text or of JSON, with the job's id and without secrets."""

import json
import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from jobs.redaction import redact
from jobs.settings import Settings

_JOB_ID = re.compile(r"video_[0-9a-f]{32}")
# At INFO these log every tick or request, and httpx would give a webhook's whole URL, which may hold a token.
_CHATTY = ("alembic", "botocore", "celery.beat", "httpcore", "httpx", "httpx2", "urllib3")

# A process runs one task at a time, and the threads that its libraries start work for that task's job.
_current_job: list[str] = []
# An attempt's own threads can outlive its task, so each of them names its job itself.
_this_thread = threading.local()


@contextmanager
def logging_for(job_id: str) -> Iterator[None]:
    _current_job.append(job_id)
    try:
        yield
    finally:
        _current_job.clear()


def label_this_thread(job_id: str) -> None:
    _this_thread.job_id = job_id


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
        job_id = next(filter(None, [*_JOB_ID.findall(message), vars(_this_thread).get("job_id"), *_current_job]), None)
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        if self._as_json:
            fields = {"time": time, "level": record.levelname, "logger": record.name, "pid": record.process}
            fields |= {"job_id": job_id, "message": message, "traceback": trace}
            return json.dumps({name: value for name, value in fields.items() if value is not None})
        job = f"Job {job_id}: " if job_id and job_id not in message else ""
        return f"[{time} {record.levelname}] {job}{message}" + (f"\n{trace}" if trace else "")
