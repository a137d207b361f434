"""Describes each block by the first-pass scores around it, for the second pass."""

cimport cython
from cpython.mem cimport PyMem_Free

from ccrawl_assets.extractors.html.memory cimport zeroed

from .features cimport LEVELS, OWN_FEATURES, ROW_FLOATS, share
from .layout cimport Block, Counts, Element, Layout

cdef enum:
    FAR = 1000
    SURE_SIZE = 60


@cython.final
cdef class Context:
    """Sums over ranges of blocks come from running totals, indexed by block."""

    cdef double* size_before
    cdef double* mass_before  # size times score
    cdef double* kin_size
    cdef double* kin_mass
    cdef int* order
    cdef int* kin_of
    cdef int* next_sure
    cdef int* next_heading
    cdef float* out

    def __cinit__(self, int most):
        most += 1
        self.size_before = <double*>zeroed(4 * most, sizeof(double))
        self.mass_before, self.kin_size = self.size_before + most, self.size_before + 2 * most
        self.kin_mass = self.size_before + 3 * most
        self.order = <int*>zeroed(4 * most, sizeof(int))
        self.kin_of, self.next_sure, self.next_heading = self.order + most, self.order + 2 * most, self.order + 3 * most

    def __dealloc__(self):
        PyMem_Free(self.size_before)
        PyMem_Free(self.order)

    cdef inline void put(self, float value) noexcept:
        self.out[0] = value
        self.out += 1

    cdef inline double mass(self, int first, int end) noexcept:
        return self.mass_before[end] - self.mass_before[first]

    cdef inline float mean(self, int first, int end) noexcept:
        cdef double size = self.size_before[end] - self.size_before[first]
        return self.mass(first, end) / size if size > 0 else -1


def add_context(Layout layout not None, float[::1] rows not None, const float[::1] scores not None):
    """Fills the rest of each row."""
    cdef int total = layout.block_count, count = 0, index, position, offset, level, heading = -1, last_sure = -FAR
    cdef Context context = Context(total)
    cdef Counts paths = Counts(total)
    cdef Block* block
    cdef Element* element
    cdef Element* core = &layout.elements[0]
    cdef float score, best = 0
    for index in range(total):
        block, score = &layout.blocks[index], 0
        if block.size:
            score = scores[count]
            context.order[count] = index
            context.kin_of[count] = paths.index(layout.elements[block.element].path)
            context.kin_size[context.kin_of[count]] += block.size
            context.kin_mass[context.kin_of[count]] += block.size * score
            best = max(best, score)
            count += 1
        context.size_before[index + 1] = context.size_before[index] + block.size
        context.mass_before[index + 1] = context.mass_before[index] + block.size * score
    if rows.shape[0] != count * ROW_FLOATS:
        raise ValueError("The rows are another page's.")
    context.order[count], context.next_sure[count], context.next_heading[count] = total, count + FAR, count
    for position in range(count - 1, -1, -1):
        block = &layout.blocks[context.order[position]]
        context.next_sure[position] = position if is_sure(block, scores[position]) else context.next_sure[position + 1]
        context.next_heading[position] = position if block.heading_level else context.next_heading[position + 1]
    cdef double mass = context.mass(0, total), gain, best_gain = -1e30
    # The element that best holds the likely text and nothing else.
    for index in range(layout.element_count):
        element = &layout.elements[index]
        gain = share(2 * context.mass(element.first_block, element.end_block), element.totals.size + mass)
        if gain >= best_gain:
            core, best_gain = element, gain

    for position in range(count):
        index = context.order[position]
        block = &layout.blocks[index]
        context.out = &rows[position * ROW_FLOATS + OWN_FEATURES]
        for offset in (0, -2, -1, 1, 2):
            context.put(scores[position + offset] if 0 <= position + offset < count else -1)
        for offset in (4, 16):
            context.put(context.mean(context.order[max(position - offset, 0)], index))
            context.put(context.mean(index + 1, context.order[min(position + offset + 1, count)]))
        element = &layout.elements[block.element]
        for level in range(LEVELS):
            if level or element.totals.blocks == 1:
                element = &layout.elements[element.wider]
            context.put(context.mean(element.first_block, element.end_block))
            context.put(share(context.mass(element.first_block, element.end_block), mass))
            if level < 2:
                context.put(context.mean(element.first_block, index))
                context.put(context.mean(index + 1, element.end_block))
        context.put(share(context.kin_mass[context.kin_of[position]], context.kin_size[context.kin_of[position]]))
        context.put(share(context.kin_mass[context.kin_of[position]], mass))
        context.put(share(context.mass(0, index), mass))
        context.put(context.mass(0, index))
        context.put(context.mass(index + 1, total))
        context.put(min(position - last_sure, FAR))
        context.put(min(context.next_sure[position + 1] - position, FAR))
        heading = position if block.heading_level else heading
        context.put(scores[heading] if heading >= 0 else -1)
        context.put(context.mean(context.order[max(heading, 0)], context.order[context.next_heading[position + 1]]))
        context.put(index - core.first_block if index < core.first_block else max(0, index - core.end_block + 1))
        context.put(best_gain)
        context.put(context.mean(core.first_block, core.end_block))
        context.put(mass)
        context.put(share(mass, context.size_before[total]))
        context.put(scores[position] - best)
        last_sure = position if is_sure(block, scores[position]) else last_sure


cdef inline bint is_sure(Block* block, float score) noexcept:
    return score > 0.6 and block.size >= SURE_SIZE
