"""Users: their profiles, their muted styles, their friends, and their erasure."""

import hashlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from dualdiv.core.attributes import OF_USER
from dualdiv.core.edits import UserEdit
from dualdiv.core.errors import ForbiddenError
from dualdiv.core.records import PersonalData, Profile, UserPage
from dualdiv.core.vocabulary import OF_A_RULE, OF_AN_ATTRIBUTE
from dualdiv.predicates.style import Style
from dualdiv.service.callers import Caller
from dualdiv.service.impressions import Impressions
from dualdiv.service.writing import Writer
from dualdiv.sources.sync.resume import forget_synced_user
from dualdiv.store import friends, profiles, users
from dualdiv.store.database import Database
from dualdiv.store.identity import read_life, require_life
from dualdiv.store.loading import read_state
from dualdiv.store.mutes import require_among
from dualdiv.store.search import UserSearch
from dualdiv.store.transaction import Transaction


class Users:
    def __init__(
        self,
        database: Database,
        writer: Writer,
        impressions: Impressions,
        data_dir: Path,
        styles: Callable[[], Sequence[Style]],
    ) -> None:
        self._served_styles, self._impressions = styles, impressions
        self._database, self._writer, self._data_dir = database, writer, data_dir
        self.search = UserSearch(database)

    def find(self, caller: Caller, text: str, start: int, limit: int, include_guests: bool = False) -> UserPage:
        caller.require_trust()
        if include_guests and not caller.is_operator:
            raise ForbiddenError("Only the holder of DUALDIV_API_KEY can list guests.")
        if text:
            return self.search.find(text, start, limit, include_guests)
        with self._database.read() as connection:
            return profiles.list_users(connection, start, limit, include_guests)

    def read(self, caller: Caller, user_id: str) -> Profile:
        caller.require_access(user_id)
        with self._database.read() as connection:
            caller.confirm(connection)
            return self._as_seen_by(caller, profiles.read_profile(connection, user_id, private_links=caller.is_trusted))

    def personal_data(self, caller: Caller, user_id: str) -> PersonalData:
        caller.require_access(user_id)
        shown = self._impressions.shown_to(user_id)
        with self._database.read() as connection:
            caller.confirm(connection)
            return self._as_seen_by(caller, profiles.read_personal_data(connection, user_id, caller.is_trusted, shown))

    def put(self, caller: Caller, user_id: str, edit: UserEdit) -> Profile:
        if "attributes" in edit and not caller.is_trusted:
            raise ForbiddenError("A user's token cannot set attributes, since filters may rest on them.")
        self._writer.for_user(caller, user_id, partial(users.start_user, edit={"id": user_id, **edit}))
        # Read apart from the write, so that other writers do not wait for a long profile.
        return self.read(caller, user_id)

    def erase(self, caller: Caller, user_id: str) -> None:
        """A token whose user is already gone succeeds, and leaves a later user of that id alone."""
        caller.require_access(user_id)
        with self._writer.alone(caller) as transaction:
            users.erase_user(transaction, user_id, caller.life)
            is_gone = read_life(transaction.connection, user_id) is None
        forget_synced_user(self._data_dir, user_id)
        if is_gone:
            self._impressions.log.erase([user_id])

    def mute(self, caller: Caller, user_id: str, style: str) -> None:
        if style.startswith((OF_AN_ATTRIBUTE, OF_A_RULE)):
            require_among([style], [each.name for each in self._served_styles()])
        change = partial(users.mute_style, user_id=user_id, style=style, muted=True)
        self._writer.for_user(caller, user_id, change, add_if_missing=True)

    def unmute(self, caller: Caller, user_id: str, style: str) -> None:
        self._writer.for_user(caller, user_id, partial(users.mute_style, user_id=user_id, style=style, muted=False))

    def add_friend(self, caller: Caller, user_id: str, friend_id: str) -> None:
        """A user who asks for themselves must not learn whether a private id exists."""
        caller.require_reach([friend_id])

        def link(transaction: Transaction) -> None:
            if caller.is_trusted:
                friends.put_friends(transaction, [{"user_id": user_id, "friend_id": friend_id}])
            else:
                friends.request_friend(transaction, user_id, friend_id)

        self._writer.for_user(caller, user_id, link, add_if_missing=True)

    def remove_friend(self, caller: Caller, user_id: str, friend_id: str) -> None:
        self._writer.for_user(
            caller, user_id, lambda shared: friends.delete_friend(shared, user_id, friend_id, not caller.is_trusted)
        )

    def example_id(self, only_public: bool) -> str | None:
        """Someone to show an example with: the first public user, or failing that the first of any."""
        with self._database.read() as connection:
            return profiles.first_user_id(connection, only_public)

    def life_of(self, user_id: str) -> int | None:
        """A number that no other holder of this id has had or will have. None if there is no such user."""
        with self._database.read() as connection:
            return read_life(connection, user_id)

    def signing_key(self, user_id: str) -> bytes:
        """Every worker can work it out, no reply holds its parts, and it ends with the user."""
        with self._database.read() as connection:
            parts = read_state(connection).database_id, require_life(connection, user_id)
        return hashlib.sha256(repr(parts).encode()).digest()

    def _as_seen_by[Shown: Profile](self, caller: Caller, profile: Shown) -> Shown:
        if not caller.is_trusted:
            profile["attributes"] = self._database.config.shown_of(profile["attributes"], OF_USER)
        return profile
