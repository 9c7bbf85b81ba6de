"""Turning the parts of an older format into those of the present one.

A migration works on stored names alone, and imports no type that a later release may change.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import orjson

from tracker_core.storage.encoding import read_array
from tracker_core.storage.engine_migrations import (
    migrate_model,
    options_from_version_1,
    settings_from_version_1,
)
from tracker_core.stored import check_names

_LEDGER_1 = "clock moment size records notices last_run last_key last_track_id last_event_id"
_COLUMNS_1 = """x y width height label_code velocity_x velocity_y seen_x seen_y first_x first_y
    detected_width detected_height position_variance covariance velocity_variance height_variance
    aspect_variance noise_scale age seconds_unseen frames_unseen misses existence mean_logit
    confirmed drawn drift_variance"""
_COLUMNS_SINCE = """source seconds_unchecked seconds_still anchored growth growth_covariance
    growth_variance"""
_NOISE_MODEL_1 = "position height aspect clutter_rate best_score boxes runs"


def from_version_1(old: Mapping[str, bytes]) -> dict[str, bytes]:
    """The parts of version 2. Raises `LookupError`, `TypeError` or `ValueError` on damage."""
    ledger = orjson.loads(old["ledger"])
    check_names("The ledger", set(ledger), set(_LEDGER_1.split()))
    arrays = {
        name.replace("background/", "detector/", 1): old[name]
        for name in orjson.loads(old["arrays"])
    }
    table, habits = (read_array(arrays.pop(f"tracks/{name}")) for name in ("table", "habits"))
    records, models, sources = ledger.pop("records"), {}, []
    for record in records:
        drawn, label = record.pop("drawn"), record["label"]
        del record["row"], record["model_age"]
        # Version 1 kept a track's first label, whoever gave it.
        record["label_votes"], record["label_is_fixed"] = {}, label not in (None, "motion")
        sources.append(0 if drawn else 1 if label == "motion" else 2)
        record["corrections"] = 0
        record["path"] = record["ground_fit"] = None
        for visit in record["visits"].values():
            visit["label"] = record["label"]
        engine = record.pop("engine")
        if engine:
            name, options = orjson.loads(engine)
            engine = orjson.dumps([name, options_from_version_1(name, options)]).decode()
            migrate_model(name, f"models/{record['key']}", arrays)
        models[str(record["key"])] = engine, 0
    for notice in ledger["notices"]:
        notice["box"] = None
    ledger["totals"] = 2
    noise_model = dict(zip(_NOISE_MODEL_1.split(), habits.tolist(), strict=True), best_runs=0)
    last_run = ledger.pop("last_run")
    history = noise_model, None if last_run is None else ledger["moment"]["frame"] - last_run
    ledger |= {"keys": [record["key"] for record in records], "client": history, "own": history}
    table = np.column_stack(
        [table, sources, np.zeros((len(table), len(_COLUMNS_SINCE.split()) - 1))]
    )
    detector = orjson.loads(old["settings"])["detector"]
    plain: dict[str, Any] = {
        "session": ledger,
        "columns": [(name, "<f8") for name in f"{_COLUMNS_1} {_COLUMNS_SINCE}".split()],
        "appearance": {"arrays": sorted(arrays), "detector": detector, "tracks": models},
        **{f"tracks/{record['key']}": record for record in records},
    }
    return {
        "settings": orjson.dumps(settings_from_version_1(orjson.loads(old["settings"]))),
        "totals/0": orjson.dumps(_counters_1(orjson.loads(old["tallies"]))),
        "totals/1": b"[]",
        "estimates": table.astype("<f8").tobytes(),
        **{name: orjson.dumps(value) for name, value in plain.items()},
        **arrays,
    }


def _counters_1(tallies: Mapping[str, Any]) -> list[tuple[str, str, str | None, str, float]]:
    """The totals of version 1, as rows of a counter and its amount."""
    return [
        (group, name, label, measure, amount)
        for group in ("lines", "zones")
        for name, totals in tallies[group].items()
        for label, amounts in [(None, totals["all"]), *totals["labels"].items()]
        for measure, amount in amounts.items()
    ]
