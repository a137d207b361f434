"""Thrift's compact encoding, in which a Parquet footer is written. Fields that are not touched pass unchanged."""

from io import BytesIO
from typing import Any

TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT = range(1, 13)

Struct = dict[int, list[Any]]  # by field number: its type and its value. A list's value is its items' type and them.


def read_struct(stream: BytesIO) -> Struct:
    fields, number = {}, 0
    while header := stream.read(1)[0]:
        number = number + (header >> 4) if header >> 4 else _read(stream, I16)
        fields[number] = [header & 15, None if header & 15 in (TRUE, FALSE) else _read(stream, header & 15)]
    return fields


def _read(stream: BytesIO, kind: int) -> Any:
    if kind in (I16, I32, I64):
        zigzag = _read_varint(stream)
        return (zigzag >> 1) ^ -(zigzag & 1)
    if kind == STRUCT:
        return read_struct(stream)
    if kind == LIST:
        count, of_items = divmod(stream.read(1)[0], 16)
        return of_items, [_read(stream, of_items) for _ in range(_read_varint(stream) if count == 15 else count)]
    return stream.read(_read_varint(stream) if kind == BINARY else {TRUE: 1, FALSE: 1, BYTE: 1, DOUBLE: 8}[kind])


def _read_varint(stream: BytesIO) -> int:
    value = shift = 0
    while (byte := stream.read(1)[0]) & 128:
        value, shift = value | (byte & 127) << shift, shift + 7
    return value | byte << shift


def encoded(fields: Struct) -> bytes:
    parts, previous = [], 0
    for number, (kind, value) in fields.items():
        is_near = 0 < number - previous < 16
        parts.append(bytes([(number - previous) << 4 | kind]) if is_near else bytes([kind]) + _encoded(I16, number))
        parts.append(b"" if kind in (TRUE, FALSE) else _encoded(kind, value))
        previous = number
    return b"".join(parts) + b"\0"


def _encoded(kind: int, value: Any) -> bytes:
    if kind in (I16, I32, I64):
        return _varint((value << 1) ^ (value >> 63))
    if kind == STRUCT:
        return encoded(value)
    if kind == LIST:
        of_items, items = value
        header = bytes([min(len(items), 15) << 4 | of_items]) + (_varint(len(items)) if len(items) >= 15 else b"")
        return header + b"".join(_encoded(of_items, item) for item in items)
    return (_varint(len(value)) if kind == BINARY else b"") + bytes(value)


def _varint(value: int) -> bytes:
    written = bytearray()
    while value > 127:
        written.append(value & 127 | 128)
        value >>= 7
    return bytes([*written, value])
