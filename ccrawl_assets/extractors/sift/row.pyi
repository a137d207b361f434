FEATURES: tuple[str, ...]
FIRST_PASS_WIDTH: int
LAYOUT_HASH: bytes
