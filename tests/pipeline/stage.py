"""A built database with a service over it, and short ways to write to it and read from it."""

from dualdiv.core.options import ListOptions
from dualdiv.service.callers import OPERATOR
from dualdiv.service.service import Service
from dualdiv.store import friends as friend_links
from dualdiv.store import items, preferences, users


class Stage:
    def __init__(self, settings, is_tended=False):
        self.settings, self.service = settings, Service(settings, is_tended=is_tended)

    def write(self, function, *arguments):
        with self.service.database.write() as transaction:
            function(transaction, *arguments)

    def user(self, user, likes=(), friends=(), **fields):
        self.write(users.put_users, [{"id": user, **fields}])
        self.prefer(user, likes, kind="like")
        self.write(friend_links.put_friends, [{"user_id": user, "friend_id": friend} for friend in friends])

    def item(self, item, **fields):
        self.write(items.put_items, [{"id": item, **fields}])

    def prefer(self, user, chosen, **fields):
        self.write(preferences.put_preferences, [{"user_id": user, "item_id": item, **fields} for item in chosen])

    def items(self, user, **options):
        return self.service.lists.recommend(OPERATOR, user, ListOptions(**options))["items"]

    def ids(self, user, **options):
        return [item["id"] for item in self.items(user, **options)]

    def why(self, user, item, **options):
        return self.service.lists.explain(OPERATOR, user, item, ListOptions(**options))

    def score(self, user, item):
        return self.why(user, item)["item"]["score"]

    def said(self, user, item):
        return {each["style"]: each for each in self.why(user, item)["item"]["explanations"]}
