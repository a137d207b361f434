"""A digest of a plug-in's source, taken without importing it."""

import ast
import hashlib
import os
import re
import sysconfig
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

STRING = re.compile(r"""["']([\w./ -]+)["']""")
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
        spec = _spec(name, folder) or _on_an_added_path(name, sources, folder)
        if spec and spec.has_location and spec.origin and Path(spec.origin).is_file():
            is_library = name.partition(".")[0] == "ccrawl_assets" or spec.origin.startswith(tuple(LIBRARY_FOLDERS))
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


def _on_an_added_path(name: str, sources: dict[str, bytes], folder: str) -> ModuleSpec | None:
    """Code that changes `sys.path` names the folder in one of its strings."""
    texts = (
        text for code in sources.values() if b"sys.path" in code for text in STRING.findall(code.decode("latin-1"))
    )
    places = (os.path.join(folder, part) for text in texts for part in (text, text.strip("/")))
    return next(filter(None, (_spec(name, place) for place in places if os.path.isdir(place))), None)


def _imports(source: bytes, package: str) -> Iterator[str]:
    try:
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{base}.{alias.name}" for alias in node.names)
            elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("import_module", "__import__")):
                names = (str(first.value) for first in node.args[:1] if isinstance(first, ast.Constant))
                yield from (resolve_name(name, package) for name in names)
    except (SyntaxError, ValueError, ImportError):  # importing it will say what is wrong
        return
