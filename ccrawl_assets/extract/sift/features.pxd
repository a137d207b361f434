cdef enum:
    OWN_FEATURES = 160  # room in a block's row for what `describe` writes
    ROW_FLOATS = 200  # with what `add_context` writes
    LEVELS = 4  # of wider and wider ancestors


cdef inline float share(double part, double whole) noexcept:
    return part / whole if whole > 0 else 0
