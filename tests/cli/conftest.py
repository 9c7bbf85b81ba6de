import sys
from typing import NamedTuple

import pytest

from service.cli import main


class Done(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def keepsight(tmp_path, monkeypatch, capfd):
    """Runs a command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capfd.readouterr()
        monkeypatch.setattr(sys, "argv", ["keepsight", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Done(ended.value.code or 0, *capfd.readouterr())

    return run
