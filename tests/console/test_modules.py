import re
from graphlib import TopologicalSorter

from service.console import STATIC_DIR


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
