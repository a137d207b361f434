"""Compiles the hot loops; everything else is in pyproject.toml."""

import multiprocessing
import os
import shlex
import shutil
import sysconfig

from Cython.Build import cythonize
from setuptools import Extension, setup

# No fused multiply-add, so that sift's scores are the same on every processor.
FLAGS = ["-O3", "-g0", "-ffp-contract=off"]
# Without `binding`, a module lacks the code that makes its functions look like Python's, and compiles sooner.
DIRECTIVES = {"language_level": 3, "cdivision": True, "binding": False}

compiler = shlex.split(os.environ.get("CC") or sysconfig.get_config_var("CC") or "cc")[0]
if not shutil.which(compiler):
    raise SystemExit(
        f"ccrawl-assets compiles its hot loops and found no C compiler ({compiler}). Install one: "
        "`apt install build-essential python3-dev` on Debian, `xcode-select --install` on macOS."
    )

if __name__ == "__main__":
    setup(
        ext_modules=cythonize(
            [Extension("*", ["ccrawl_assets/**/*.pyx"], extra_compile_args=FLAGS)],
            build_dir="build",
            compiler_directives=DIRECTIVES,
            # Where processes are not forked, each would run the build frontend again.
            nthreads=os.cpu_count() if multiprocessing.get_start_method() == "fork" else 0,
        ),
        options={"build_ext": {"parallel": os.cpu_count()}},
    )
