import shutil
import subprocess
import sys
import tomllib
from zipfile import ZipFile

from support import ROOT


def test_the_wheel_holds_every_file(tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    folders = [name.split(".")[1] for name in project["tool"]["importlinter"]["root_packages"]]
    for folder in folders:
        shutil.copytree(
            ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    expected = {
        f"ucurve/{p.relative_to(tmp_path).as_posix()}" for p in tmp_path.rglob("*") if p.is_file()
    }
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    script = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True)
    with ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if name.startswith("ucurve/")} == expected
