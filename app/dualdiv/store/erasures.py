"""Which ids have been erased, remembered by keyed hash so that the ids themselves are gone."""

import hmac
import secrets
from collections.abc import Collection, Iterator

from sqlalchemy import Connection, delete, func, select

from dualdiv.core.errors import NotFoundError
from dualdiv.store.rows import among, upsert
from dualdiv.store.tables import erasures


def keyed_hash(hash_key: str, user_id: str) -> str:
    return hmac.digest(hash_key.encode(), user_id.encode(), "sha256")[:16].hex()


def remember_erasure(connection: Connection, user_id: str) -> None:
    hash_key = next(_hash_keys(connection), None) or secrets.token_hex(16)
    upsert(connection, erasures, [{"hash_key": hash_key, "id_hash": keyed_hash(hash_key, user_id)}])


def forget_erasure(connection: Connection, user_id: str) -> None:
    for hash_key in _hash_keys(connection):
        remembered = erasures.c.hash_key == hash_key, erasures.c.id_hash == keyed_hash(hash_key, user_id)
        connection.execute(delete(erasures).where(*remembered))


def erased_among(connection: Connection, ids: Collection[str]) -> set[str]:
    erased: set[str] = set()
    for hash_key in _hash_keys(connection) if len(ids) else ():
        query = select(erasures.c.id_hash).where(erasures.c.hash_key == hash_key)
        by_hash = {keyed_hash(hash_key, id_): id_ for id_ in ids}
        erased.update(by_hash[found] for found in connection.scalars(query.where(among(erasures.c.id_hash, by_hash))))
    return erased


def refuse_erased(connection: Connection, ids: Collection[str]) -> None:
    if erased := erased_among(connection, ids):
        raise NotFoundError(f"User {min(erased)!r} was erased. Only `PUT /v1/users/{{id}}` starts that id again.")


def _hash_keys(connection: Connection) -> Iterator[str]:
    """Usually one, and one more for each other database whose export came in. DISTINCT would read every row."""
    hash_key = ""
    while hash_key := connection.scalar(select(func.min(erasures.c.hash_key)).where(erasures.c.hash_key > hash_key)):
        yield hash_key
