import re
import subprocess
from graphlib import TopologicalSorter

from service.console import STATIC_DIR
from tests.servers import program


def test_the_modules_import_one_another_without_a_circle():
    imports = {
        module.resolve(): [
            (module.parent / name).resolve()
            for name in re.findall(r'(?:from|import)[ (]"(\.[^"]+)"', module.read_text("utf-8"))
        ]
        for module in STATIC_DIR.rglob("*.js")
    }
    assert sum(map(len, imports.values())) > len(imports)
    assert set(TopologicalSorter(imports).static_order()) == imports.keys()


def test_the_modules_are_formatted_and_pass_the_linter():
    command = [program("biome"), "ci", "--error-on-warnings", "--colors=off"]
    check = subprocess.run(command, cwd=STATIC_DIR.parents[2], capture_output=True, text=True)
    assert check.returncode == 0, check.stderr
