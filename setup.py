"""Installs each top-level folder as `askfirst.FOLDER`. All other settings are in pyproject.toml.

The links under `src/askfirst/` are for the type checker and editors. The build does not use them,
since a ZIP of the repository may hold them as plain files.
"""

from setuptools import find_packages, setup

FOLDERS = ("batch", "cli", "core", "data", "harnesses", "judges", "lab", "reports", "servers")

packages = find_packages(include=[name for folder in FOLDERS for name in (folder, f"{folder}.*")])
setup(
    packages=["askfirst", *(f"askfirst.{package}" for package in packages)],
    package_dir={"askfirst": "src/askfirst"} | {f"askfirst.{name}": name for name in FOLDERS},
)
