from tests.media.samples import video


def test_the_way_of_deciding_identity_reaches_the_tracker(keepsight, tmp_path):
    (tmp_path / "clip.mp4").write_bytes(video())
    command = "track", "clip.mp4", "--box=8,8,16,16", "--identity"
    assert '"tracking"' in keepsight(*command, "adasra").out
    assert "'combined', 'adasra' or 'src'" in keepsight(*command, "magic").err
