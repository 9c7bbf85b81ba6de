from tests.docs import run_examples


def test_the_library_page(tmp_path):
    output = run_examples("docs/library.md", "python", tmp_path)
    assert "1 person tracking" in output
    assert "ref='case-17', status='tracking'" in output


def test_the_scenes_page(tmp_path):
    output = run_examples("docs/scenes.md", "python", tmp_path)
    assert "{'in': 1, 'out': 2," in output
    assert output.endswith("1 0\n")
