FEATURES: tuple[str, ...]
LAYOUT_HASH: bytes
