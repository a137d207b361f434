cdef enum:
    OWN_FEATURES = 164  # room in a block's row for what `describe` writes
    ROW_FLOATS = 204  # with what `add_context` writes
    PAGE_KINDS = 4  # that the lexicon tells apart: see `training/fit.py`
    LEVELS = 4  # of wider and wider ancestors


cdef inline float share(double part, double whole) noexcept:
    return part / whole if whole > 0 else 0
