import json
import logging
import threading

import pytest

from jobs.errors import ServiceError, describe
from jobs.logs import logging_for, set_up_logging
from jobs.settings import load_settings

JOB = f"video_{'a' * 32}"
SECRETS = {
    "LONGTAKE_API_KEYS": "first-api-key",
    "LONGTAKE_FLOWER_PASSWORD": "flowers-password",
    "AWS_SECRET_ACCESS_KEY": "storage-secret",
}


@pytest.fixture
def log(monkeypatch):
    for name, value in (SECRETS | {"LONGTAKE_LOG_FORMAT": "json"}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logging.root, "level", logging.root.level)
    yield logging.getLogger("a.library")
    logging.captureWarnings(False)


def test_a_librarys_line_gets_the_jobs_id_and_loses_its_secrets(log, capsys):
    set_up_logging(load_settings())
    error = RuntimeError(f"{' '.join(SECRETS.values())} redis://:a@b@host/0")
    with logging_for(JOB):
        thread = threading.Thread(target=log.error, args=["two\nlines %s", error], kwargs={"exc_info": error})
        thread.start()
        thread.join()
    log.info("later")
    first, second = map(json.loads, capsys.readouterr().err.splitlines())
    redacted = "*** *** *** redis://:***@host/0"
    assert (first["job_id"], first["message"]) == (JOB, f"two\nlines {redacted}")
    assert first["traceback"] == describe(error) == f"RuntimeError: {redacted}"
    assert str(ServiceError("storage", error)).endswith(redacted)
    assert "job_id" not in second
