"""A digest of a plug-in's source, taken without importing it."""

import ast
import hashlib
import sysconfig
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

LIBRARY_FOLDERS = {sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")}


def source_digest(module: str, folder: str) -> str:
    """Of the module and of what it imports, at any depth, from its own package or from outside the libraries."""
    sources: dict[str, bytes] = {}
    package, waiting, seen = module.partition(".")[0], [module], set()
    while waiting:
        if (name := waiting.pop()) in seen:
            continue
        seen.add(name)
        waiting += filter(None, [name.rpartition(".")[0]])
        spec = _spec(name, folder)
        if spec and spec.has_location and spec.origin and Path(spec.origin).is_file():
            is_library = name.startswith("ccrawl_assets") or spec.origin.startswith(tuple(LIBRARY_FOLDERS))
            if name.partition(".")[0] == package or not (is_library or "-packages" in spec.origin):
                sources[name] = Path(spec.origin).read_bytes().replace(b"\r\n", b"\n")
                waiting += _imports(sources[name], spec.parent or "")
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()[:12]


def _spec(name: str, folder: str) -> ModuleSpec | None:
    first, *inner = name.split(".")
    try:
        own = PathFinder.find_spec(first, [folder]) if folder else None
        spec = own if own and own.has_location else find_spec(first) or own
    except ValueError:  # a module that was made without a file
        return None
    for part in inner:
        places = [
            *((spec and spec.submodule_search_locations) or ()),
            *((own and own.submodule_search_locations) or ()),
        ]
        spec, own = PathFinder.find_spec(part, places), None
    if spec and inner:
        spec.name = name
    return spec


def _imports(source: bytes, package: str) -> Iterator[str]:
    try:
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{base}.{alias.name}" for alias in node.names)
    except (SyntaxError, ValueError, ImportError):  # importing it will say what is wrong
        return
