import os
import uuid
from contextlib import contextmanager

import psycopg
from sqlalchemy import make_url

from tests.needs import need


def administer(*statements, url=None):
    with psycopg.connect(url or server_url(), autocommit=True) as connection:
        for statement in statements:
            connection.execute(statement)


def server_url():
    return need(os.environ.get("DUALDIV_TEST_POSTGRES"), "set DUALDIV_TEST_POSTGRES to a PostgreSQL URL")


@contextmanager
def new_postgres_database(options=""):
    """The URL of an empty database on the server at DUALDIV_TEST_POSTGRES, which is dropped afterwards."""
    name = f"test_{uuid.uuid4().hex}"
    administer(f"CREATE DATABASE {name} {options}")
    try:
        yield make_url(server_url()).set(database=name).render_as_string(hide_password=False)
    finally:
        administer(f"DROP DATABASE {name} WITH (FORCE)")
