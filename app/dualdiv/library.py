"""The Python API: the REST API's reads and writes, without a server."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from pydantic import BaseModel, TypeAdapter, ValidationError

from dualdiv.core.edits import Batch, Event, Impression, ItemEdit, Play, PreferenceEdit, UserEdit
from dualdiv.core.errors import InvalidInputError
from dualdiv.core.findings import ExperimentReport, Insights
from dualdiv.core.options import MAX_ANONYMOUS_IDS, MAX_RECENT_IDS, Id, ListOptions, bounded
from dualdiv.core.records import BatchResult, ImpressionResult, Item, PlayResult, Preference, Profile
from dualdiv.core.replies import ModelSummary, Recommendations, SimilarItems, Verdict
from dualdiv.core.settings import Settings
from dualdiv.pipeline.comparison import Comparison
from dualdiv.pipeline.reranking import Reranked, RerankRequest
from dualdiv.pipeline.tastes import TasteOptions, Tastes
from dualdiv.service.building import build
from dualdiv.service.callers import OPERATOR
from dualdiv.service.service import Service

T = TypeVar("T")


class _AnonymousProfile(BaseModel):
    model_config = ListOptions.model_config

    likes: tuple[Id, ...] = bounded(MAX_ANONYMOUS_IDS, default=())
    dislikes: tuple[Id, ...] = bounded(MAX_ANONYMOUS_IDS, default=())
    recent: tuple[Id, ...] = bounded(MAX_RECENT_IDS, default=())


class DualDiv:
    """Shares its data with the commands and any server, and follows their writes and builds. Threads may share it.

    `options` are the list options. Without arguments, the `DUALDIV_*` environment variables say where the data is.
    """

    def __init__(self, data_dir: str | Path | None = None, database_url: str | None = None) -> None:
        given: dict[str, Any] = {"data_dir": data_dir, "database_url": database_url}
        self._settings = Settings(**{name: value for name, value in given.items() if value is not None})
        self._service = Service(self._settings)

    def recommend(self, user_id: str, **options: Any) -> Recommendations:
        return self._service.lists.recommend(OPERATOR, _id(user_id=user_id), _checked(ListOptions, options))

    def recommend_for(
        self, likes: Iterable[str] = (), dislikes: Iterable[str] = (), recent: Iterable[str] = (), **options: Any
    ) -> Recommendations:
        """A list for someone who is not stored. `recent` has the oldest first."""
        ids = _checked(_AnonymousProfile, {"likes": likes, "dislikes": dislikes, "recent": recent})
        asked = _checked(ListOptions, options)
        return self._service.lists.recommend_for(OPERATOR, ids.likes, ids.dislikes, asked, ids.recent)

    def trending(self, **options: Any) -> Recommendations:
        return self._service.lists.trending(OPERATOR, _checked(ListOptions, options))

    def rerank(self, candidates: Mapping[str, float] | Iterable[tuple[str, float]], **options: Any) -> Reranked:
        """Diversify and explain item ids with your own scores, for a `user_id`, or for `likes` and `dislikes`."""
        pairs = candidates.items() if isinstance(candidates, Mapping) else candidates
        scored = ({"id": item_id, "score": score} for item_id, score in pairs)
        return self._service.lists.rerank(OPERATOR, _checked(RerankRequest, {"candidates": scored, **options}))

    def explain(self, user_id: str, item_id: str, **options: Any) -> Verdict:
        """Why the item is in the user's list, or why not."""
        return self._service.lists.explain(
            OPERATOR, _id(user_id=user_id), _id(item_id=item_id), _checked(ListOptions, options)
        )

    def similar(self, item_id: str, user: str | None = None, **options: Any) -> SimilarItems:
        """With `user`, it leaves out what they have had."""
        user_id = None if user is None else _id(user=user)
        return self._service.lists.similar(OPERATOR, _id(item_id=item_id), _checked(ListOptions, options), user_id)

    def tastes(self, user_id: str, **options: Any) -> Tastes:
        return self._service.lists.tastes(OPERATOR, _id(user_id=user_id), _checked(TasteOptions, options))

    def compare(self, user_id: str, **options: Any) -> Comparison:
        """NonDiv, ItemDiv and DualDiv, with their AILD, EILD and WEILD."""
        return self._service.lists.compare(OPERATOR, _id(user_id=user_id), _checked(ListOptions, options))

    def user(self, user_id: str) -> Profile:
        return self._service.users.read(OPERATOR, _id(user_id=user_id))

    def put_user(self, user_id: str, **fields: Any) -> Profile:
        """Create a user, or change only these fields."""
        return self._service.users.put(OPERATOR, _id(user_id=user_id), _checked(UserEdit, fields))

    def erase_user(self, user_id: str) -> None:
        self._service.users.erase(OPERATOR, _id(user_id=user_id))

    def mute(self, user_id: str, style: str) -> None:
        self._service.users.mute(OPERATOR, _id(user_id=user_id), _id(style=style))

    def unmute(self, user_id: str, style: str) -> None:
        self._service.users.unmute(OPERATOR, _id(user_id=user_id), _id(style=style))

    def add_friend(self, user_id: str, friend_id: str) -> None:
        """Link one way."""
        self._service.users.add_friend(OPERATOR, _id(user_id=user_id), _id(friend_id=friend_id))

    def remove_friend(self, user_id: str, friend_id: str) -> None:
        self._service.users.remove_friend(OPERATOR, _id(user_id=user_id), _id(friend_id=friend_id))

    def item(self, item_id: str) -> Item:
        return self._service.items.read(OPERATOR, _id(item_id=item_id))

    def put_item(self, item_id: str, **fields: Any) -> Item:
        """Create an item, or change only these fields."""
        return self._service.items.put(OPERATOR, _id(item_id=item_id), _checked(ItemEdit, fields))

    def delete_item(self, item_id: str) -> None:
        self._service.items.delete(OPERATOR, _id(item_id=item_id))

    def put_preference(self, user_id: str, item_id: str, **fields: Any) -> Preference:
        """With no fields, a new preference is a like."""
        edit = _checked(PreferenceEdit, fields)
        return self._service.feedback.put_preference(OPERATOR, _id(user_id=user_id), _id(item_id=item_id), edit)

    def delete_preference(self, user_id: str, item_id: str) -> None:
        self._service.feedback.delete_preference(OPERATOR, _id(user_id=user_id), _id(item_id=item_id))

    def add_event(self, user_id: str, item_id: str, **fields: Any) -> PlayResult:
        """`time` may be a `datetime` too."""
        event = _checked(Event, {"item_id": item_id, **fields})
        return self._service.feedback.add_event(OPERATOR, _id(user_id=user_id), event)

    def add_play(self, user_id: str, item_id: str, **fields: Any) -> PlayResult:
        return self._service.feedback.add_play(
            OPERATOR, _id(user_id=user_id), _checked(Play, {"item_id": item_id, **fields})
        )

    def write_batch(self, **lists: list[dict[str, Any]]) -> BatchResult:
        """All of these writes happen, or none does."""
        return self._service.feedback.write_batch(OPERATOR, _checked(Batch, lists))

    def add_impressions(self, user_id: str, list_id: str, item_ids: Iterable[str] | None = None) -> ImpressionResult:
        """Say which items of a list the user was shown. By default, all of them."""
        shown = {} if item_ids is None else {"item_ids": item_ids if isinstance(item_ids, str) else list(item_ids)}
        impression = _checked(Impression, {"list_id": list_id, **shown})
        return self._service.impressions.add(OPERATOR, _id(user_id=user_id), impression)

    def experiment(self, name: str) -> ExperimentReport:
        return self._service.findings.experiment(OPERATOR, _id(name=name))

    def insights(self) -> Insights:
        return self._service.findings.insights(OPERATOR)

    def build(self) -> ModelSummary:
        """Learn from the database as `dualdiv build --again` does. The next call answers from the new model."""
        return build(self._settings, model=None)

    def close(self) -> None:
        self._service.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _id(**argument: object) -> str:
    """One id, given by keyword so that an error can name it."""
    (checked,) = _checked(dict[str, Id], argument).values()
    return checked


def _checked(shape: type[T], given: object) -> T:
    try:
        checked: T = _validator(cast(Any, shape))(given)
    except ValidationError as error:
        causes = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}".removeprefix(": ") for each in error.errors())
        raise InvalidInputError("; ".join(causes)) from None
    return checked


@cache
def _validator(shape: Any) -> Callable[[object], Any]:
    return TypeAdapter(shape).validator.validate_python
