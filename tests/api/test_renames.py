"""Counts follow a line or a zone that is renamed."""

import httpx

from tests.api.support import LINE, Api

ZONE = {"name": "floor", "points": [[0, 0], [1, 0], [1, 1], [0, 1]]}


def test_counts_follow_a_rename_and_the_old_name_starts_afresh(server):
    with Api(server.url) as api:
        session = api.session(lines=[LINE], zones=[ZONE])
        session.walk()
    url, gate = server.url + session.path, LINE | {"name": "gate"}
    renamed = {"lines": {"door": "gate"}, "zones": {"floor": "hall"}}
    body = {"lines": [gate], "zones": [ZONE | {"name": "hall"}], "renamed": renamed}
    hall = httpx.patch(url, json=body).json()["counts"]["zones"]["hall"]
    assert (hall["entered"], hall["occupancy"]) == (1, 1)

    httpx.patch(url, json={"lines": [gate, LINE]})
    for interval in "day", 30:  # Counts by seconds come from the events, which keep the old name.
        counts = httpx.get(f"{url}/counts?interval={interval}").json()
        for lines in counts["lines"], counts["periods"][0]["lines"]:
            assert {name: line["in"] for name, line in lines.items()} == {"gate": 1, "door": 0}

    onto_counts = {"lines": [gate], "renamed": {"lines": {"door": "gate"}}}
    assert httpx.patch(url, json=onto_counts).status_code == 422
