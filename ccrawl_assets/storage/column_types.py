"""One type for a column that files store in different ways, with no value changed."""

from collections.abc import Iterable

import pyarrow as pa

from ccrawl_assets.support.errors import UsageError

SIMPLER = {
    pa.large_string(): pa.string(),
    pa.string_view(): pa.string(),
    pa.large_binary(): pa.binary(),
    pa.binary_view(): pa.binary(),
}


def plain(schema: pa.Schema) -> pa.Schema:
    """Without what tells only how a tool kept the values in memory."""
    return pa.schema(zip(schema.names, map(_plain, schema.types), strict=True))


def _plain(kind: pa.DataType) -> pa.DataType:
    types = pa.types
    if types.is_dictionary(kind):
        return _plain(kind.value_type)
    if types.is_struct(kind):
        return pa.struct((field.name, _plain(field.type)) for field in kind)
    if types.is_map(kind):
        return pa.map_(_plain(kind.key_type), _plain(kind.item_type))
    if types.is_nested(kind) and kind.num_fields == 1:
        item = kind.value_field.with_type(_plain(kind.value_type))
        return pa.list_(item, kind.list_size) if types.is_fixed_size_list(kind) else pa.list_(item)
    return SIMPLER.get(kind, kind)


def can_share_a_column(one: pa.Field, other: pa.Field) -> bool:
    try:
        merged = pa.unify_schemas([pa.schema([one]), pa.schema([other])], promote_options="permissive").types[0]
    except pa.ArrowException:
        return False
    # Without a word, pyarrow would round a decimal, and turn text into bytes.
    return all(
        str(merged).count(k) >= str(field.type).count(k) for field in (one, other) for k in ("decimal", "string")
    )


def may_lose_values(own: pa.Schema, merged: pa.Schema) -> bool:
    """A wider type holds most values of a narrower one, but no float holds every int64."""
    changed = (field.type for field in own if field.type != merged.field(field.name).type)
    return any(name in str(kind) for kind in changed for name in ("int", "time", "date", "duration"))


def require_exact(tables: Iterable[pa.Table], merged: pa.Schema, file: str) -> None:
    for table in tables:
        for field in (field for field in table.schema if field.name in merged.names):
            try:
                table[field.name].cast(wanted := merged.field(field.name).type)
            except pa.ArrowException as error:
                raise UsageError(
                    f"The column {field.name} is {field.type} in {file}, and other files make it {wanted}, which "
                    f"would change its values ({str(error)[:150]}). Cast it, or refine them apart."
                ) from None
