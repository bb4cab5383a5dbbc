"""The code in docs/clouds.md gives the arguments that EKS's API reference asks for."""

import re
from pathlib import Path

import pytest

LIVE = {
    "amiType": "AL2023_x86_64_STANDARD",
    "version": "1.32",
    "releaseVersion": "1.32.3-1",
    "launchTemplate": {"id": "lt-1", "name": "nodes", "version": "4"},
}
TEMPLATE = {"launchTemplate": {"id": "lt-1", "version": "5"}}


@pytest.mark.parametrize(
    ("patch", "live", "expected"),
    [
        ({"launchTemplate": {"version": "5"}}, {}, {"version": "1.32", "releaseVersion": "1.32.3-1"} | TEMPLATE),
        ({"launchTemplate": {"version": "5"}}, {"amiType": "CUSTOM"}, TEMPLATE),
        ({"releaseVersion": "1.32.9-1"}, {}, {"version": "1.32", "releaseVersion": "1.32.9-1"}),
        ({"version": "1.33"}, {}, {"version": "1.33"}),
    ],
)
def test_only_a_new_version_upgrades_kubernetes(patch, live, expected):
    guide = (Path(__file__).parents[2] / "docs/clouds.md").read_text()
    names = {}
    exec(re.search(r"```python\n(def version_arguments.*?)```", guide, re.DOTALL)[1], names)
    assert names["version_arguments"](patch, LIVE | live) == expected
