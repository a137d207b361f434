"""Compiles the hot loops; everything else is in pyproject.toml."""

import os

from Cython.Build import cythonize
from setuptools import Extension, setup

# No fused multiply-add, so that sift's scores are the same on every processor.
FLAGS = ["-O3", "-g0", "-ffp-contract=off"]

setup(
    ext_modules=cythonize(
        [Extension("*", ["ccrawl_assets/**/*.pyx"], extra_compile_args=FLAGS)],
        build_dir="build",
        compiler_directives={"language_level": 3, "cdivision": True},
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
