"""Finds users' extractors and stages, makes them, and holds them to their contract.

Only what a user named in a flag, in the configuration or in an installed package is ever imported.
"""

import inspect
import os
import pkgutil
import re
import sys
import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import invalidate_caches
from importlib.metadata import entry_points
from typing import Any, NamedTuple, Protocol

from ccrawl_assets.engine.plugin_source import source_digest
from ccrawl_assets.support.declare import Column
from ccrawl_assets.support.errors import UsageError

FOLDER_VARIABLE = "CCRAWL_ASSETS_PLUGIN_FOLDER"
REFERENCE = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")
PAGE_SECONDS = 180.0  # on the clock, unless --stage-timeout says otherwise
NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,63}")
VERSION = re.compile(r"[!-~]{1,100}")
COLUMN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
MAX_DESCRIPTION_CHARS = 300


class Role(NamedTuple):
    noun: str
    method: str
    argument: str

    def registered(self) -> dict[str, str]:
        """The references that installed packages offer, by short name."""
        found = entry_points(group=f"ccrawl_assets.{self.noun}s")
        return {point.name: f"{point.module}:{point.attr or ''}" for point in found}


EXTRACTOR, STAGE = Role("extractor", "extract", "page"), Role("stage", "apply", "documents")


class Maker(Protocol):
    @property
    def role(self) -> Role: ...

    @property
    def label(self) -> str: ...

    @property
    def digest(self) -> str:
        """Of its source."""

    def make(self) -> Any:
        """Raises UsageError."""

    def __hash__(self) -> int: ...


class Given(NamedTuple):
    """An object, or a class that takes no arguments."""

    role: Role
    plugin: Any
    target: str = ""
    digest: str = ""

    @property
    def label(self) -> str:
        name = self.target or getattr(self.plugin, "__name__", type(self.plugin).__name__)
        return f"the {self.role.noun} {name}"

    def make(self) -> Any:
        try:
            return self.plugin() if inspect.isclass(self.plugin) else self.plugin
        except (Exception, SystemExit) as error:
            rule = " A plug-in's class is called without arguments." * isinstance(error, TypeError)
            raise UsageError(f"Cannot make {self.label}: {explained(error)}.{rule}") from error


class Reference(NamedTuple):
    """Where a plug-in is."""

    role: Role
    target: str  # module:name
    folder: str  # searched before the installed packages
    digest: str

    @classmethod
    def of(cls, role: Role, target: str, folder: str = "") -> "Reference":
        invalidate_caches()
        return cls(role, target, folder, source_digest(target.partition(":")[0], folder))

    @classmethod
    def typed(cls, role: Role, text: str, built_in: tuple[str, ...] = ()) -> "Reference":
        if ":" not in text:
            registered = role.registered()
            if target := {name.lower(): target for name, target in registered.items()}.get(text.lower()):
                return cls.of(role, target)
            known = ", ".join([*built_in, *registered])
            advice = f"Choose from {known}, or name" if known else "Name"
            raise UsageError(f"There is no {role.noun} {text!r}. {advice} your own as module:name.")
        if not REFERENCE.fullmatch(text) or ".py:" in text:
            raise UsageError(
                f"Cannot read {text!r} as module:name. For the class Mine in filters/own.py, write filters.own:Mine."
            )
        return cls.of(role, text, os.environ.get(FOLDER_VARIABLE) or os.getcwd())

    @property
    def label(self) -> str:
        return f"the {self.role.noun} {self.target}"

    def make(self) -> Any:
        if self.folder and self.folder not in sys.path:
            sys.path.insert(0, self.folder)
        if self != self.of(*self[:3]):
            raise UsageError(f"The source of {self.label} has changed since the run began. Run again.")
        try:
            found = pkgutil.resolve_name(self.target)
        except (Exception, SystemExit) as error:
            is_missing = isinstance(error, ModuleNotFoundError) and f"{self.target.replace(':', '.')}.".startswith(
                f"{error.name}."
            )
            advice = f" Put it in {self.folder}, or install it." if is_missing and self.folder else ""
            raise UsageError(f"Cannot import {self.label}: {explained(error)}.{advice}") from error
        return Given(self.role, found, self.target).make()


def listed(typed: str) -> list[str]:
    return typed.replace(",", " ").split()


def explained(error: BaseException) -> str:
    """One line, with the place in the user's code."""
    ours = {"ccrawl_assets", *sys.stdlib_module_names}
    theirs = (
        f" ({os.path.basename(frame.f_code.co_filename)}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] not in ours
    )
    place = next(theirs, "")
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}{place}"


@dataclass(frozen=True)
class Plugin:
    """What a run knows of a plug-in without holding it."""

    name: str
    version: str
    description: str
    columns: tuple[Column, ...] = ()

    @property
    def stamp(self) -> str:
        return f"{self.name}@{self.version}"

    @classmethod
    def of(cls, plugin: Any, maker: Maker) -> "Plugin":
        """Raises UsageError for an object that breaks the contract."""
        try:
            _check_method(plugin, maker.role)
            name, version = getattr(plugin, "name", None), getattr(plugin, "version", None)
            if not (isinstance(name, str) and NAME.fullmatch(name)):
                raise TypeError(f"its `name` is {name!r}, but must be a letter and then letters, digits, - or _")
            if not (isinstance(version, str | int) and VERSION.fullmatch(str(version))):
                raise TypeError(f'its `version` is {version!r}, but must be a string without spaces, such as "1"')
            columns = _columns(getattr(plugin, "columns", None) or {}, name) if maker.role == STAGE else ()
        except Exception as error:
            cause = error if type(error) is TypeError else explained(error)
            raise UsageError(f"Cannot use {maker.label}: {cause}.") from None
        first_line = str(plugin.__doc__ or "").strip().partition("\n")[0].strip()
        return cls(name, str(version), first_line[:MAX_DESCRIPTION_CHARS], columns)


def as_markdown(value: Any) -> str:
    """What a plug-in gave, as text that UTF-8 can hold."""
    if not isinstance(value, str):
        raise TypeError(f"Markdown is a string, not {type(value).__name__}")
    return value.encode(errors="replace").decode()


def _check_method(plugin: Any, role: Role) -> None:
    method, wanted = getattr(plugin, role.method, None), f"{role.method}({role.argument})"
    if not callable(method):
        raise TypeError(f"it has no method {wanted}")
    if any(test(method) for test in (inspect.isgeneratorfunction, inspect.iscoroutinefunction)):
        raise TypeError(f"its {wanted} must be a plain method, without yield or async")
    try:
        inspect.signature(method).bind(None)
    except TypeError:
        raise TypeError(f"its method must be callable as {wanted}") from None
    except ValueError:
        pass  # compiled code need not tell its signature


def _columns(declared: Any, stage: str) -> tuple[Column, ...]:
    if not declared:
        return ()
    import pyarrow as pa  # a plug-in with columns has imported it already

    if not isinstance(declared, Mapping):
        raise TypeError('its `columns` must map names to types, such as {"score": pyarrow.float32()}')
    for name, kind in declared.items():
        if not (isinstance(name, str) and COLUMN_NAME.fullmatch(name)):
            raise TypeError(f"its column {name!r} must be named with letters, digits and _")
        if not isinstance(kind, pa.DataType):
            raise TypeError(f"its column {name!r} has the type {kind!r}, and needs one such as pyarrow.float32()")
        if not _survives_parquet(kind):
            raise TypeError(f"Parquet does not keep the type {kind} of its column {name!r}")
    return tuple(Column(name, kind, f"Added by the stage {stage}", nullable=True) for name, kind in declared.items())


def _survives_parquet(kind: Any) -> bool:
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema, file = pa.schema({"column": kind}), pa.BufferOutputStream()
    try:
        pq.write_table(schema.empty_table(), file)
        return bool(pq.read_schema(pa.BufferReader(file.getvalue())).equals(schema))
    except pa.ArrowException:
        return False
