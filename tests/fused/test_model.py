"""The contract between the tracker and the models of `fused` and `neural`."""

import pytest
from pydantic import ValidationError

from tests.fused.scenes import picture, walk
from tracker_core.engines.fused.former_names import PRESENT_NAMES, RETIRED_NAMES
from tracker_core.engines.fused.options import FusedOptions
from tracker_core.engines.neural.options import NeuralOptions
from tracker_core.engines.protocol import Prediction
from tracker_core.engines.registry import create_engine, restore_model, save_model
from tracker_core.frame import Frame

BOXES = walk(range(20))


def content(model):
    return {name: array.tobytes() for name, array in save_model(model).items()}


def test_locate_leaves_the_model_as_it_is_and_record_search_notes_a_search(engine_name):
    engine = create_engine(engine_name, {})
    model, outcomes = engine.start(Frame(picture(BOXES[0])), BOXES[0]), set()
    for at, box in enumerate(BOXES):
        frame, before = Frame(picture(None if 12 <= at < 16 else box)), content(model)
        sighting = engine.locate(frame, model, Prediction(box, box, 0.1 * (12 < at <= 16)))
        assert content(model) == before
        engine.record_search(frame, model, sighting)
        if sighting.found:
            engine.learn(frame, model, sighting)
        assert content(model) != before
        outcomes.add(sighting.found)
    assert outcomes == {True, False}


@pytest.mark.parametrize("options", [{}, {"parts_weight": 0}, {"code_weight": 0}])
def test_a_stored_model_needs_all_its_arrays_and_no_others(engine_name, options):
    model = create_engine(engine_name, options).start(Frame(picture(BOXES[0])), BOXES[0])
    arrays = save_model(model)
    assert content(restore_model(engine_name, options, arrays)) == content(model)
    with pytest.raises(ValueError, match="surplus"):
        restore_model(engine_name, options, arrays | {"surplus": arrays["filter"]})
    for name in arrays:
        with pytest.raises(ValueError):
            restore_model(engine_name, options, {k: v for k, v in arrays.items() if k != name})
    if options:
        with pytest.raises(ValueError, match="lacks a"):
            restore_model(engine_name, {}, arrays)


@pytest.mark.parametrize(("former", "present"), PRESENT_NAMES.items())
def test_an_option_is_still_set_by_its_former_name(former, present):
    bounds = NeuralOptions.model_json_schema()["properties"][present]
    other = bounds["maximum" if bounds["minimum"] == bounds["default"] else "minimum"]
    assert NeuralOptions(**{former: other}) == NeuralOptions(**{present: other}) != NeuralOptions()


def test_the_options_of_deleted_heuristics_are_still_accepted():
    assert FusedOptions(**dict.fromkeys(RETIRED_NAMES, 0.5)) == FusedOptions()
    assert RETIRED_NAMES.isdisjoint(NeuralOptions.model_fields)


def test_a_wrong_option_is_refused_under_the_name_that_was_given():
    with pytest.raises(ValidationError, match="network_vote"):
        FusedOptions(network_vote=0.1)
    with pytest.raises(ValidationError, match="toll is the former name of distance_penalty"):
        FusedOptions(toll=0.1, distance_penalty=0.2)
