from tests.api.support import ok, refused


def test_a_session_chooses_and_changes_how_identity_is_decided(api):
    session = api.session(identity="adasra")
    assert ok(api.get(session.path))["identity"] == "adasra"
    results = [ok(session.scene_frame(frame)) for frame in range(3)]
    assert ok(api.patch(session.path, json={"identity": "src"}))["identity"] == "src"
    results.append(ok(session.scene_frame(3)))
    assert [[track["id"] for track in result["tracks"]] for result in results] == [[1, 2, 3]] * 4
    refusal = refused(api.patch(session.path, json={"identity": "magic"}), 422, "invalid_request")
    assert "adasra" in refusal["detail"]
