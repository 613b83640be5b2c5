"""What optuna-dashboard is given to show: several folders' studies, and measured importances."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from typing import Any

from optuna.storages import BaseStorage, InMemoryStorage
from optuna.study._frozen import FrozenStudy
from optuna_dashboard import wsgi

from metaopt.training.study import IMPORTANCES

_IMPORTANCES_PAGE = re.compile(r"/api/studies/(\d+)/param_importances")
_CHANGES_STUDIES = re.compile(r"/api/(studies(/\d+(/rename)?)?|trials/.*)")
# A trial's listing is a user attribute, which the stock page shows on one line.
_STYLE = (
    b"<style>td, .MuiTypography-root { white-space: pre-wrap; overflow-wrap: anywhere }</style>"
)


def _in_its_own_file(method: str) -> Callable[..., Any]:
    def call(self: "SideBySide", study_id: int, *arguments: Any, **options: Any) -> Any:
        storage, key = self.homes[study_id]
        return getattr(storage, method)(key, *arguments, **options)

    return call


class SideBySide(InMemoryStorage):
    """Studies from several storages, by their titles. They are live, and keep users' notes."""

    def __init__(self, studies: Mapping[str, tuple[BaseStorage, int]]) -> None:
        super().__init__()
        self.titles, self.homes = dict(enumerate(studies, 1)), dict(enumerate(studies.values(), 1))

    def get_all_studies(self) -> list[FrozenStudy]:
        found = []
        for number, (storage, key) in self.homes.items():
            for study in (copy(one) for one in storage.get_all_studies() if one._study_id == key):
                study._study_id, study.study_name = number, self.titles[number]
                found.append(study)
        return found

    def get_study_name_from_id(self, study_id: int) -> str:
        return self.titles[study_id]

    def get_study_id_from_name(self, study_name: str) -> int:
        return {title: number for number, title in self.titles.items()}[study_name]

    get_all_trials = _in_its_own_file("get_all_trials")
    get_n_trials = _in_its_own_file("get_n_trials")
    get_best_trial = _in_its_own_file("get_best_trial")
    get_study_directions = _in_its_own_file("get_study_directions")
    get_study_user_attrs = _in_its_own_file("get_study_user_attrs")
    get_study_system_attrs = _in_its_own_file("get_study_system_attrs")
    set_study_system_attr = _in_its_own_file("set_study_system_attr")


def _importances(storage: BaseStorage, study: int) -> dict[str, Any]:
    """Those of the ablation. Optuna's own need trials that vary every parameter apart."""
    shares = storage.get_study_system_attrs(study).get(IMPORTANCES, {})
    found = [{"name": name, "importance": shares[name], "distribution": ""} for name in shares]
    return {"param_importances": [sorted(found, key=lambda each: -each["importance"])]}


def application(storage: BaseStorage) -> Callable[..., Iterable[bytes]]:
    stock: Callable[..., Iterable[bytes]] = wsgi(storage)

    def serve(request: dict[str, Any], start: Callable[..., Any]) -> Iterable[bytes]:
        def answer(status: str, content: dict[str, Any]) -> list[bytes]:
            start(status, [("Content-Type", "application/json")])
            return [json.dumps(content).encode()]

        path, is_reading = request["PATH_INFO"], request["REQUEST_METHOD"] == "GET"
        if found := _IMPORTANCES_PAGE.fullmatch(path):
            try:
                return answer("200 OK", _importances(storage, int(found[1])))
            except KeyError:
                return answer("404 Not Found", {"reason": "There is no such study."})
        if isinstance(storage, SideBySide) and not is_reading and _CHANGES_STUDIES.fullmatch(path):
            return answer("400 Bad Request", {"reason": "To change it, open its folder alone."})
        if not path.startswith("/dashboard"):
            return stock(request, start)
        page = b"".join(stock(request, lambda *_: None))
        start("200 OK", [("Content-Type", "text/html; charset=utf-8")])
        return [page.replace(b"</head>", _STYLE + b"</head>")]

    return serve
