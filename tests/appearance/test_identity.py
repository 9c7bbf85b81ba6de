"""The three ways of deciding identity, at the settings that ship."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.appearance.people import BOX, view
from tracker_core.appearance.adasra import CommonSet
from tracker_core.appearance.gallery import CombinedGalleries, Gallery
from tracker_core.appearance.options import ClassifierOptions, CombinedOptions
from tracker_core.appearance.registry import create_appearance
from tracker_core.appearance.sample_set import SampleCoder
from tracker_core.stored import from_arrays

IDENTITIES = "combined", "adasra", "src"
PEOPLE = [1, 2, 3]
each = pytest.mark.parametrize("identity", IDENTITIES)


def show(appearance, person, number, uniform=0.0):
    frame = view(person, number, uniform)
    appearance.learn(person, frame, BOX, appearance.describe(frame, BOX))
    return appearance


def trained(appearance, uniform=0.0):
    for number, person in product(range(8), PEOPLE):
        show(appearance, person, number, uniform)
    return appearance


def gains(appearance, people=PEOPLE, uniform=0.0):
    """What appearance adds to each track's affinity for a new view of each of `people`."""
    features = np.array([appearance.describe(view(one, 50, uniform), BOX) for one in people])
    return appearance.rescore(PEOPLE, features, np.ones((len(PEOPLE), len(people)))) - 1


def as_bytes(appearance):
    saved = appearance.save().items()
    return {(key, name): one.tobytes() for key, arrays in saved for name, one in arrays.items()}


def copied(appearance, identity):
    copy, saved = create_appearance(identity), appearance.save().items()
    copy.restore({key: {name: one.copy() for name, one in arrays.items()} for key, arrays in saved})
    return copy


def test_eq_9_and_eq_10_agree_with_their_definitions():
    coder = SampleCoder(ClassifierOptions().sample_set)
    sets = {person: coder.start(view(person, 0, 0.7), BOX) for person in PEOPLE}
    common, feature = CommonSet(sets, coder), coder.describe(view(4, 0, 0.7), BOX)
    code, references = common.encode(feature), [common.encode(s.expected) for s in sets.values()]
    assert common.distances(code, np.array(references)) == pytest.approx(
        [np.linalg.norm(code - reference) for reference in references]
    )
    shares = zip(np.split(code, 3), sets.values(), strict=True)
    assert common.residuals(code, feature) == pytest.approx(
        [np.linalg.norm(feature - share @ one.atoms) for share, one in shares]
    )


@each
@pytest.mark.parametrize("uniform", [0.0, 0.7])
def test_each_person_suits_their_own_track_best(identity, uniform):
    found = gains(trained(create_appearance(identity), uniform), uniform=uniform)
    assert (found.diagonal() > 0).all()
    assert (found + 0.5 < found.diagonal())[~np.eye(3, dtype=bool)].all()


def test_eq_9_decides_between_people_in_uniform_whom_the_cosine_cannot_tell_apart():
    cosine_alone = CombinedGalleries(CombinedOptions(contenders=1))
    assert np.ptp(gains(trained(cosine_alone, 0.8), uniform=0.8)) == 0
    found = gains(trained(create_appearance("combined"), 0.8), uniform=0.8)
    assert found.argmax(axis=0).tolist() == [0, 1, 2]
    assert (np.ptp(found, axis=0) > 0.5).all()


@each
def test_a_stranger_suits_no_track(identity):
    appearance, flat = trained(create_appearance(identity)), view(1)
    feature = appearance.describe(type(flat)(np.full_like(flat.image, 30)), BOX)
    assert (appearance.rescore(PEOPLE, feature[None], np.zeros((3, 1))) < 0).all()


def test_algorithm_2_filters_each_reference_code_over_the_common_set():
    appearance, options = trained(create_appearance("adasra")), ClassifierOptions().sample_set

    def filter_of_first():
        galleries = {key: from_arrays(Gallery, one) for key, one in appearance.save().items()}
        sets = {key: gallery.sample_set for key, gallery in galleries.items()}
        common, reference = CommonSet(sets, SampleCoder(options)), galleries[1].reference
        return common, common.expand(reference)[0], reference.covariance[0, 0]

    common, before, variance = filter_of_first()
    feature = appearance.describe(view(2), BOX)
    appearance.learn(1, view(2), BOX, feature)
    gain = (variance + options.code_noise) / (variance + options.code_noise + 1)
    assert 0.1 < gain < 0.5
    assert filter_of_first()[1] == pytest.approx(before + gain * (common.encode(feature) - before))


@each
@settings(max_examples=10)
@given(st.lists(st.tuples(st.sampled_from(PEOPLE), st.sampled_from([0, 1, 7, 21])), max_size=8))
def test_restored_galleries_continue_exactly(identity, steps):
    live, restored = create_appearance(identity), create_appearance(identity)
    for person, views in steps:
        restored = copied(restored, identity)
        for appearance in live, restored:
            for number in range(views):
                show(appearance, person, number, 0.7)
            if not views:
                appearance.forget(person)
        assert as_bytes(live) == as_bytes(restored)
        assert (gains(live, uniform=0.7) == gains(restored, uniform=0.7)).all()


@pytest.mark.parametrize(("before", "after"), list(product(IDENTITIES, repeat=2)))
def test_any_way_takes_over_some_of_the_galleries_of_any_other(before, after):
    saved, appearance = trained(create_appearance(before), 0.5).save(), create_appearance(after)
    appearance.restore({key: saved[key] for key in (1, 3)})
    assert gains(appearance, [1, 3], 0.5)[::2].argmax(axis=0).tolist() == [0, 1]
    assert gains(trained(appearance, 0.5), uniform=0.5).argmax(axis=0).tolist() == [0, 1, 2]


@each
@pytest.mark.parametrize("change", [{"code": None}, {"extra": np.zeros(1)}])
def test_a_missing_or_unknown_stored_name_is_refused(identity, change):
    arrays = show(create_appearance(identity), 1, 0).save()[1] | change
    with pytest.raises(ValueError, match=next(iter(change))):
        create_appearance(identity).restore({1: {k: v for k, v in arrays.items() if v is not None}})
