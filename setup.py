"""Compiles the kernels for `pip install`. The metadata is in pyproject.toml; colcon uses CMakeLists.txt."""

from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

FLAGS = ["-O3", "-g0", "-fno-math-errno", "-fno-trapping-math"]


class BuildKernels(build_ext):
    """Python started in the checkout imports the sources there, so they need the kernels too."""

    def run(self):
        super().run()
        self.copy_extensions_to_source()


kernels = [
    Extension(".".join(source.with_suffix("").parts), [str(source)], extra_compile_args=FLAGS)
    for source in sorted(Path("face_tracker_ros").rglob("*.pyx"))
]
setup(ext_modules=cythonize(kernels, build_dir="build", language_level=3), cmdclass={"build_ext": BuildKernels})
