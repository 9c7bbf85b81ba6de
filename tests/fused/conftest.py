import pytest


@pytest.fixture(params=["fused", "neural"])
def engine_name(request, monkeypatch):
    if request.param == "neural":
        monkeypatch.setenv("KEEPSIGHT_MODEL_DIR", str(request.getfixturevalue("shared") / "models"))
    return request.param
