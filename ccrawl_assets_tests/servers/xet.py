"""A stand-in for the Hub's Xet store. It puts files together again from the chunks that the real client sends."""

import struct

import pyarrow as pa

CHUNK_HEADER = struct.Struct("<II")  # version and packed size; scheme and unpacked size
ENTRY_BYTES = 48
HAS_VERIFICATION, HAS_SHA256 = 1 << 31, 1 << 30
END_OF_FILES = b"\xff" * 32
# Never cleared: the client remembers what it has sent to an address, and does not send it again.
XORBS = {}


def store_xorb(name, content):
    chunks, at = [], 0
    while at < len(content) and not content.startswith(b"XETBLOB", at):
        first, second = CHUNK_HEADER.unpack_from(content, at)
        packed = content[at + CHUNK_HEADER.size : (at := at + CHUNK_HEADER.size + (first >> 8))]
        chunks.append(_unpacked(packed, second & 0xFF, second >> 8))
    XORBS[name] = chunks


def _unpacked(packed, scheme, size):
    plain = pa.decompress(packed, size, "lz4", asbytes=True) if scheme else packed
    if scheme < 2:
        return plain
    interleaved, at = bytearray(size), 0  # every fourth byte was grouped before packing
    for lane in range(4):
        count = len(range(lane, size, 4))
        interleaved[lane::4] = plain[at : (at := at + count)]
    return bytes(interleaved)


def files_in_shard(content):
    entries = (content[at : at + ENTRY_BYTES] for at in range(ENTRY_BYTES, len(content), ENTRY_BYTES))
    while not (header := next(entries)).startswith(END_OF_FILES):
        flags, count = struct.unpack_from("<II", header, 32)
        terms = [struct.unpack("<4Q4I", next(entries)) for _ in range(count)]
        for _ in range(count * bool(flags & HAS_VERIFICATION) + bool(flags & HAS_SHA256)):
            next(entries)
        yield b"".join(chunk for term in terms for chunk in XORBS[("{:016x}" * 4).format(*term)][term[6] : term[7]])
