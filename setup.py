"""Compiles the kernels for `pip install`. The metadata is in pyproject.toml; colcon uses CMakeLists.txt."""

from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

FLAGS = ["-O3", "-g0", "-fno-math-errno", "-fno-trapping-math"]

kernels = [
    Extension(".".join(source.with_suffix("").parts), [str(source)], extra_compile_args=FLAGS)
    for source in sorted(Path("face_tracker_ros").rglob("*.pyx"))
]
setup(ext_modules=cythonize(kernels, build_dir="build", language_level=3))
