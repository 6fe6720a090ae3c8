import gc
import os
import signal
from contextlib import closing, contextmanager

import pytest

from jobs.catalog.reading import load_catalog
from jobs.ledger.db.database import Database
from jobs.ledger.db.schema import migrate
from tests.support import servers
from tests.support.cluster import Cluster
from tests.support.disks import NoSmallDisks, SmallDisk
from tests.support.model_cache import tiny_catalog_path
from tests.support.programs import MissingProgram
from tests.support.receiver import WEBHOOK_SETTINGS
from tests.support.warm import WarmProcess

# Test processes run side by side. Read when torch is first imported.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Importing torch and diffusers makes millions of objects, which the default threshold scans over and over.
gc.set_threshold(50_000)
# A shell starts background commands with SIGINT ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@contextmanager
def needing_programs():
    try:
        yield
    except MissingProgram as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))


@contextmanager
def running(server_class, **options):
    with needing_programs():
        server = server_class(**options)
    with server:
        yield server


def migrated(url):
    with closing(Database(url)) as database:
        migrate(database)
    return url


@pytest.fixture(scope="session")
def postgres():
    # The tests kill processes and never the machine, so nothing depends on a flush to the disk.
    with running(servers.Postgres, flags=["-c", "fsync=off"]) as server:
        yield server


@pytest.fixture(scope="session")
def redis():
    with running(servers.Redis) as server:
        yield server


@pytest.fixture(scope="session")
def s3():
    with running(servers.S3) as server:
        yield server


@pytest.fixture(scope="session")
def tiny_catalog():
    return tiny_catalog_path()


@pytest.fixture(scope="session")
def catalog(tiny_catalog):
    return load_catalog(tiny_catalog)


@pytest.fixture(params=["sqlite", "postgresql"])
def dialect(request):
    return request.param


@pytest.fixture
def database_url(request, dialect, tmp_path):
    """An empty database."""
    if dialect == "sqlite":
        return f"sqlite:///{tmp_path}/ledger.db"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture(scope="session")
def postgres_template(postgres):
    migrated(postgres.new_database("migrated"))
    return "migrated"


@pytest.fixture
def migrated_url(request, dialect):
    """On PostgreSQL this is a copy of a template, which is quicker to make than a run of the migrations."""
    if dialect == "sqlite":
        return migrated(request.getfixturevalue("database_url"))
    return request.getfixturevalue("postgres").new_database(template=request.getfixturevalue("postgres_template"))


@pytest.fixture
def db(migrated_url):
    with closing(Database(migrated_url)) as database:
        yield database


@pytest.fixture(scope="session")
def shared_cluster(tmp_path_factory, postgres, redis, s3, tiny_catalog):
    folder = tmp_path_factory.mktemp("cluster")
    models = ("demo", "tiny-wan", "tiny-ltx", "tiny-ltx2", "tiny-flux")
    settings = {"models": tiny_catalog, "checkpoint_seconds": 1, **WEBHOOK_SETTINGS}
    with Cluster(folder, postgres, redis, s3, models, launcher=WarmProcess, **settings) as cluster:
        # The first job of a fresh worker, which later ones are compared with.
        cluster.reference()
        yield cluster


@pytest.fixture(scope="module")
def sqlite_cluster(tmp_path_factory, redis, tiny_catalog):
    settings = {"models": tiny_catalog, "redis_url": f"redis://127.0.0.1:{redis.port}/7"}
    with Cluster(tmp_path_factory.mktemp("sqlite"), None, redis, None, launcher=WarmProcess, **settings) as cluster:
        cluster.reference()
        yield cluster


@pytest.fixture(scope="module")
def team_cluster(tmp_path_factory, postgres, redis, s3, tiny_catalog):
    """A cluster that wants keys. Its own client has an admin's."""
    settings = {"models": tiny_catalog, "redis_url": f"redis://127.0.0.1:{redis.port}/8", **WEBHOOK_SETTINGS}
    settings |= {"api_keys": "operator", "api_key": "operator"}
    with Cluster(tmp_path_factory.mktemp("team"), postgres, redis, s3, launcher=WarmProcess, **settings) as cluster:
        yield cluster


@pytest.fixture
def cluster(request, shared_cluster):
    """Healed before each test, so that no test pays for more restarts than the last one caused."""
    chosen = request.getfixturevalue(request.param) if hasattr(request, "param") else shared_cluster
    chosen.heal()
    yield chosen
    print(chosen.logs())  # pytest shows it if the test failed.
    chosen.faults.lift_all()
    for server in filter(None, (chosen.postgres, chosen.redis, chosen.s3)):
        server.heal()


on_team_cluster = pytest.mark.parametrize("cluster", ["team_cluster"], indirect=True)

# A test with this mark runs on PostgreSQL with S3, and also on SQLite with a folder.
on_both_clusters = pytest.mark.parametrize(
    "cluster", ["shared_cluster", pytest.param("sqlite_cluster", marks=pytest.mark.slow)], indirect=True
)


@pytest.fixture
def farm(request, dialect, redis, tiny_catalog, tmp_path):
    """A cluster of the test's own: on SQLite with a folder, and on PostgreSQL with S3."""
    postgres, s3 = (None if dialect == "sqlite" else request.getfixturevalue(name) for name in ("postgres", "s3"))
    # The shared cluster may be running on database 0 of the same server.
    settings = {"models": tiny_catalog, "redis_url": f"redis://127.0.0.1:{redis.port}/6"}
    with Cluster(tmp_path, postgres, redis, s3, launcher=WarmProcess, **settings) as cluster:
        yield cluster
        print(cluster.logs())


@pytest.fixture
def disk(tmp_path):
    try:
        small = SmallDisk(tmp_path / "disk")
    except NoSmallDisks as error:
        pytest.skip(str(error))
    with small:
        yield small


@pytest.fixture
def spare(cluster):
    return cluster.spare
