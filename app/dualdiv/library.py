"""The Python API: the REST API's answers, without a server."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ValidationError

from dualdiv.comparison import Comparison, compare
from dualdiv.errors import InvalidInputError
from dualdiv.options import MAX_ANONYMOUS_IDS, Id, ListOptions, at_most
from dualdiv.replies import Recommendations, SimilarItems, Verdict
from dualdiv.reranking import Reranked, RerankRequest, rerank
from dualdiv.service import Service
from dualdiv.settings import Settings
from dualdiv.tastes import TasteOptions, Tastes, find_tastes

_Model = TypeVar("_Model", bound=BaseModel)


class _Ids(BaseModel):
    model_config = ListOptions.model_config

    likes: tuple[Id, ...] = at_most(MAX_ANONYMOUS_IDS, default=())
    dislikes: tuple[Id, ...] = at_most(MAX_ANONYMOUS_IDS, default=())
    user_id: Id = ""
    item_id: Id = ""


class DualDiv:
    """Reads what `dualdiv import` and `dualdiv build` made, and follows later writes and builds. Threads may share it.

    `options` are the list options. Without arguments, the `DUALDIV_*` environment variables say where the data is.
    """

    def __init__(self, data_dir: str | Path | None = None, database_url: str | None = None) -> None:
        given: dict[str, Any] = {"data_dir": data_dir, "database_url": database_url}
        self._service = Service(Settings(**{name: value for name, value in given.items() if value is not None}))

    def recommend(self, user_id: str, **options: Any) -> Recommendations:
        _checked(_Ids, user_id=user_id)
        return self._service.recommend(user_id, _checked(ListOptions, **options))

    def recommend_for(self, likes: Iterable[str], dislikes: Iterable[str] = (), **options: Any) -> Recommendations:
        """A list for someone who is not stored."""
        ids = _checked(_Ids, likes=likes, dislikes=dislikes)
        return self._service.recommend_for(ids.likes, ids.dislikes, _checked(ListOptions, **options))

    def rerank(self, candidates: Mapping[str, float] | Iterable[tuple[str, float]], **options: Any) -> Reranked:
        """Diversify and explain item ids with your own scores, for a `user_id`, or for `likes` and `dislikes`."""
        pairs = candidates.items() if isinstance(candidates, Mapping) else candidates
        scored = ({"id": item_id, "score": score} for item_id, score in pairs)
        return rerank(self._service, _checked(RerankRequest, candidates=scored, **options))

    def explain(self, user_id: str, item_id: str, **options: Any) -> Verdict:
        """Why the item is in the user's list, or why not."""
        _checked(_Ids, user_id=user_id, item_id=item_id)
        return self._service.explain(user_id, item_id, _checked(ListOptions, **options))

    def similar(self, item_id: str, **options: Any) -> SimilarItems:
        _checked(_Ids, item_id=item_id)
        return self._service.similar(item_id, _checked(ListOptions, **options))

    def tastes(self, user_id: str, **options: Any) -> Tastes:
        _checked(_Ids, user_id=user_id)
        return find_tastes(self._service, user_id, _checked(TasteOptions, **options))

    def compare(self, user_id: str, **options: Any) -> Comparison:
        """NonDiv, ItemDiv and DualDiv, with their AILD, EILD and WEILD."""
        _checked(_Ids, user_id=user_id)
        return compare(self._service, user_id, _checked(ListOptions, **options))

    def close(self) -> None:
        self._service.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _checked(model: type[_Model], /, **fields: Any) -> _Model:
    try:
        return model(**fields)
    except ValidationError as error:
        raise InvalidInputError(str(error)) from None
