from tests.docs import run_examples


def test_the_library_page(tmp_path):
    output = run_examples("docs/library.md", "python", tmp_path)
    assert "1 person tracking" in output
    assert "ref='case-17', status='tracking'" in output


def test_the_scenes_page(tmp_path):
    output = run_examples("docs/scenes.md", "python", tmp_path)
    assert "{'in': 1, 'out': 2," in output
    assert output.endswith("1 0\n")


def test_the_reports_page(tmp_path):
    output = run_examples("docs/reports.md", "python", tmp_path)
    x, y, speed = map(float, output.split()[:3])
    assert (round(x), round(y), round(speed, 1)) == (7, 5, 1.2)
