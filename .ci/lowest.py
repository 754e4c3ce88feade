"""Print the lowest allowed minor version of each package that users install, as requirements for pip."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
for requirement in project["dependencies"] + extras["plot"] + extras["dask"]:
    print(requirement.replace(">=", "==") + ".*")
