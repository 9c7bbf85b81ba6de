import re

from service.settings import ServiceSettings
from tests.docs import ROOT


def test_the_operations_page_lists_every_setting_with_its_default():
    page = (ROOT / "docs" / "operations.md").read_text(encoding="utf-8")
    listed = dict(re.findall(r"^\| `([A-Z_]+)` \|([^|]*)\|", page, re.MULTILINE))
    assert listed.keys() == {name.upper() for name in ServiceSettings.model_fields}
    for name, field in ServiceSettings.model_fields.items():
        if isinstance(field.default, bool):
            assert listed[name.upper()].strip() == str(field.default).lower(), name
        elif isinstance(field.default, int | float):
            number, _, unit = listed[name.upper()].strip().partition(" ")
            scale = {"": 1, "MiB": 2**20, "GiB": 2**30}[unit]
            assert float(number.replace(",", "")) * scale == field.default, name
