from service.repeats import Repeats


def test_a_day_of_one_message_a_second_is_thinned_out_and_counted():
    now = 0
    repeats, passed = Repeats(lambda: now), []
    for now in range(86_401):  # noqa: B007
        if (held_back := repeats.admit("away")) is not None:
            passed.append(held_back)
    assert len(passed) < 300
    assert 86_401 - 300 <= len(passed) + sum(passed) <= 86_401
    assert repeats.admit("another") == 0
