"""The object that has every read, write, import, build and evaluation as a method."""

import shutil
import tempfile
import weakref
from collections.abc import Callable
from contextlib import ExitStack
from functools import wraps
from pathlib import Path
from typing import Any, Self, cast

from pydantic import BaseModel

from dualdiv.core.edits import Batch, Event, Impression, ItemEdit, Play, PreferenceEdit, UserEdit
from dualdiv.core.errors import DualDivError, InvalidInputError, NotReadyError
from dualdiv.core.findings import ExperimentReport, Insights
from dualdiv.core.options import MAX_ANONYMOUS_IDS, MAX_RECENT_IDS, Id, ListOptions, bounded
from dualdiv.core.records import BatchResult, ImpressionResult, Item, PlayResult, Preference, Profile
from dualdiv.core.replies import ModelSummary, Recommendations, SimilarItems, Verdict
from dualdiv.core.settings import Settings
from dualdiv.library.arguments import FrameKind, GivenId, GivenIds, checked, checked_id, scored
from dualdiv.library.display import Reply
from dualdiv.pipeline.comparison import Comparison
from dualdiv.pipeline.reranking import Reranked, RerankRequest
from dualdiv.pipeline.tastes import TasteOptions, Tastes
from dualdiv.service.building import build
from dualdiv.service.callers import OPERATOR
from dualdiv.service.service import Service
lazy from dualdiv.library.importing import Imported, import_tables
lazy from dualdiv.library.results import Evaluation, evaluate, lists_of_everyone

# These load polars and pandas, which a program that only serves lists need not wait for.

_METHODS_FOR_COMMANDS = {
    "`dualdiv import PATH`": "`import_data(...)`",
    "`dualdiv import`": "`import_data(...)`",
    "`dualdiv build`": "`build()`",
}


class _AnonymousProfile(BaseModel):
    model_config = ListOptions.model_config

    likes: tuple[Id, ...] = bounded(MAX_ANONYMOUS_IDS, default=())
    dislikes: tuple[Id, ...] = bounded(MAX_ANONYMOUS_IDS, default=())
    recent: tuple[Id, ...] = bounded(MAX_RECENT_IDS, default=())


def _answer[Method: Callable[..., Any]](method: Method) -> Method:
    """A notebook shows the reply as tables, and advice names methods, since no command reaches a temporary folder."""

    @wraps(method)
    def answering(self: DualDiv, /, *arguments: Any, **keywords: Any) -> Any:
        if self._removal and not self._removal.alive:
            raise NotReadyError("This was closed, and its temporary folder is gone.")
        try:
            reply = method(self, *arguments, **keywords)
        except DualDivError as error:
            for command, call in _METHODS_FOR_COMMANDS.items():
                error.args = (str(error).replace(command, call),)
            raise
        return Reply(reply) if type(reply) is dict else reply

    return cast(Method, answering)


class DualDiv:
    """Shares its data with the commands and any server, and follows their writes and builds. Threads may share it.

    `options` are the list options. Without arguments, the `DUALDIV_*` environment variables say where the data is.
    """

    _removal: weakref.finalize[Any, Any] | None = None

    def __init__(self, data_dir: str | Path | None = None, database_url: str | None = None) -> None:
        given: dict[str, Any] = {"data_dir": data_dir, "database_url": database_url}
        self._open(Settings(**{name: value for name, value in given.items() if value is not None}))

    @classmethod
    def from_data(
        cls, *tables: Any, data_dir: str | Path | None = None, config: str | Path | None = None, **options: Any
    ) -> Self:
        """Import frames or paths, and build. Without `data_dir` it is in a temporary folder, which `close` removes.

        It never touches the folder or the database that the environment names. `config` is a `dualdiv.toml`.
        """
        if options.get("dry_run"):
            raise InvalidInputError("dry_run: It leaves nothing to build from. Pass it to `import_data`.")
        engine = cls.__new__(cls)
        with ExitStack() as on_failure:
            if data_dir is None:
                data_dir = tempfile.mkdtemp(prefix="dualdiv-")
                engine._removal = weakref.finalize(engine, shutil.rmtree, data_dir, ignore_errors=True)
                on_failure.callback(engine._removal)
            given: dict[str, Any] = {} if config is None else {"config": config}
            engine._open(Settings(data_dir=Path(data_dir), database_url=None, **given))
            on_failure.callback(engine.close)
            if tables or options:
                engine.import_data(*tables, **options)
                engine.build()
            on_failure.pop_all()
        return engine

    @_answer
    def import_data(self, *tables: Any, **options: Any) -> Imported:
        """pandas or polars frames, and paths, all or nothing. `options` are the flags of `dualdiv import`."""
        return import_tables(self._settings, tables, options)

    @_answer
    def build(self, model: str | Path | None = None, keep_weights: bool = False, retune: bool = False) -> ModelSummary:
        """Without a `model`, as `dualdiv build --again` does. The next call answers from the new model."""
        if keep_weights and model is None:
            raise InvalidInputError("keep_weights: Name the `model` too, such as 'hybrid'.")
        return build(self._settings, None if model is None else str(model), keep_weights, retune)

    @_answer
    def evaluate(self, frame: FrameKind = "pandas", **options: Any) -> Evaluation:
        """`options` are the flags of `dualdiv evaluate`. Neither the data nor the model is changed."""
        return evaluate(self._settings, options, frame)

    @_answer
    def recommend_all(self, frame: FrameKind = "pandas", **options: Any) -> Any:
        """Every user's list, as a frame with a row for each user and item."""
        return lists_of_everyone(self._settings, checked(ListOptions, options), frame)

    @_answer
    def recommend(self, user_id: GivenId, **options: Any) -> Recommendations:
        return self._service.lists.recommend(OPERATOR, checked_id(user_id=user_id), checked(ListOptions, options))

    @_answer
    def recommend_for(
        self, likes: GivenIds = (), dislikes: GivenIds = (), recent: GivenIds = (), **options: Any
    ) -> Recommendations:
        """A list for someone who is not stored. `recent` has the oldest first."""
        ids = checked(_AnonymousProfile, {"likes": likes, "dislikes": dislikes, "recent": recent})
        asked = checked(ListOptions, options)
        return self._service.lists.recommend_for(OPERATOR, ids.likes, ids.dislikes, asked, ids.recent)

    @_answer
    def trending(self, **options: Any) -> Recommendations:
        return self._service.lists.trending(OPERATOR, checked(ListOptions, options))

    @_answer
    def rerank(self, candidates: Any, **options: Any) -> Reranked:
        """Diversify and explain item ids with your own scores, for a `user_id`, or for `likes` and `dislikes`."""
        return self._service.lists.rerank(
            OPERATOR, checked(RerankRequest, {"candidates": scored(candidates), **options})
        )

    @_answer
    def explain(self, user_id: GivenId, item_id: GivenId, **options: Any) -> Verdict:
        """Why the item is in the user's list, or why not."""
        return self._service.lists.explain(
            OPERATOR, checked_id(user_id=user_id), checked_id(item_id=item_id), checked(ListOptions, options)
        )

    @_answer
    def similar(self, item_id: GivenId, user: GivenId | None = None, **options: Any) -> SimilarItems:
        """With `user`, it leaves out what they have had."""
        user_id = None if user is None else checked_id(user=user)
        return self._service.lists.similar(
            OPERATOR, checked_id(item_id=item_id), checked(ListOptions, options), user_id
        )

    @_answer
    def tastes(self, user_id: GivenId, **options: Any) -> Tastes:
        return self._service.lists.tastes(OPERATOR, checked_id(user_id=user_id), checked(TasteOptions, options))

    @_answer
    def compare(self, user_id: GivenId, **options: Any) -> Comparison:
        """NonDiv, ItemDiv and DualDiv, with their AILD, EILD and WEILD."""
        return self._service.lists.compare(OPERATOR, checked_id(user_id=user_id), checked(ListOptions, options))

    @_answer
    def user(self, user_id: GivenId) -> Profile:
        return self._service.users.read(OPERATOR, checked_id(user_id=user_id))

    @_answer
    def put_user(self, user_id: GivenId, **fields: Any) -> Profile:
        """Create a user, or change only these fields."""
        return self._service.users.put(OPERATOR, checked_id(user_id=user_id), checked(UserEdit, fields))

    @_answer
    def erase_user(self, user_id: GivenId) -> None:
        self._service.users.erase(OPERATOR, checked_id(user_id=user_id))

    @_answer
    def mute(self, user_id: GivenId, style: str) -> None:
        self._service.users.mute(OPERATOR, checked_id(user_id=user_id), checked_id(style=style))

    @_answer
    def unmute(self, user_id: GivenId, style: str) -> None:
        self._service.users.unmute(OPERATOR, checked_id(user_id=user_id), checked_id(style=style))

    @_answer
    def add_friend(self, user_id: GivenId, friend_id: GivenId) -> None:
        """Link one way."""
        self._service.users.add_friend(OPERATOR, checked_id(user_id=user_id), checked_id(friend_id=friend_id))

    @_answer
    def remove_friend(self, user_id: GivenId, friend_id: GivenId) -> None:
        self._service.users.remove_friend(OPERATOR, checked_id(user_id=user_id), checked_id(friend_id=friend_id))

    @_answer
    def item(self, item_id: GivenId) -> Item:
        return self._service.items.read(OPERATOR, checked_id(item_id=item_id))

    @_answer
    def put_item(self, item_id: GivenId, **fields: Any) -> Item:
        """Create an item, or change only these fields."""
        return self._service.items.put(OPERATOR, checked_id(item_id=item_id), checked(ItemEdit, fields))

    @_answer
    def delete_item(self, item_id: GivenId) -> None:
        self._service.items.delete(OPERATOR, checked_id(item_id=item_id))

    @_answer
    def put_preference(self, user_id: GivenId, item_id: GivenId, **fields: Any) -> Preference:
        """With no fields, a new preference is a like."""
        edit = checked(PreferenceEdit, fields)
        return self._service.feedback.put_preference(
            OPERATOR, checked_id(user_id=user_id), checked_id(item_id=item_id), edit
        )

    @_answer
    def delete_preference(self, user_id: GivenId, item_id: GivenId) -> None:
        self._service.feedback.delete_preference(OPERATOR, checked_id(user_id=user_id), checked_id(item_id=item_id))

    @_answer
    def add_event(self, user_id: GivenId, item_id: GivenId, **fields: Any) -> PlayResult:
        """`time` may be a `datetime` too."""
        event = checked(Event, {"item_id": item_id, **fields})
        return self._service.feedback.add_event(OPERATOR, checked_id(user_id=user_id), event)

    @_answer
    def add_play(self, user_id: GivenId, item_id: GivenId, **fields: Any) -> PlayResult:
        return self._service.feedback.add_play(
            OPERATOR, checked_id(user_id=user_id), checked(Play, {"item_id": item_id, **fields})
        )

    @_answer
    def write_batch(self, **lists: list[dict[str, Any]]) -> BatchResult:
        """All of these writes happen, or none does."""
        return self._service.feedback.write_batch(OPERATOR, checked(Batch, lists))

    @_answer
    def add_impressions(self, user_id: GivenId, list_id: str, item_ids: GivenIds | None = None) -> ImpressionResult:
        """Say which items of a list the user was shown. By default, all of them."""
        shown = {} if item_ids is None else {"item_ids": item_ids}
        impression = checked(Impression, {"list_id": list_id, **shown})
        return self._service.impressions.add(OPERATOR, checked_id(user_id=user_id), impression)

    @_answer
    def experiment(self, name: str) -> ExperimentReport:
        return self._service.findings.experiment(OPERATOR, checked_id(name=name))

    @_answer
    def insights(self) -> Insights:
        return self._service.findings.insights(OPERATOR)

    def close(self) -> None:
        self._service.close()
        if self._removal:
            self._removal()

    def _open(self, settings: Settings) -> None:
        # A notebook may change its working folder.
        self._settings = settings.model_copy(update={"data_dir": settings.data_dir.absolute()})
        self._service = Service(self._settings)

    def __repr__(self) -> str:
        return f"<DualDiv in {'the temporary folder ' * bool(self._removal)}{self._settings.data_dir}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
