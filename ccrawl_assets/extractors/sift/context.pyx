"""Describes each block by the first-pass scores around it, for the second pass."""

cimport cython

from ccrawl_assets.extractors.native.memory cimport Arena, Array, item

from .features cimport Rows, may_be_headline, row_at, score_at
from .layout cimport *
from .row cimport *

cdef enum:
    SURE_SIZE = 60
    NEAR = 4  # blocks
    FURTHER = 16


cdef struct Sum:
    double size, mass


# The positions of the first such block from here on.
cdef struct Ahead:
    Py_ssize_t sure, heading


@cython.final
cdef class Surroundings:
    cdef Rows rows
    cdef Layout layout
    cdef Arena arena
    cdef Array running  # the sums before each block, from which come those of any range
    cdef Array kin, ahead
    cdef Py_ssize_t count
    cdef double page_mass, core_gain
    cdef float best
    cdef Element* core  # the element that best holds the likely text and nothing else

    def __cinit__(self, Rows rows):
        self.rows, self.layout, self.arena, self.count = rows, rows.layout, Arena(), rows.layout.texts.count
        self.running = self.arena.zeroed(self.layout.blocks.count + 1, sizeof(Sum))
        self.kin = self.arena.zeroed(self.count, sizeof(Sum))
        self.ahead = self.arena.zeroed(self.count + 1, sizeof(Ahead))
        self.add_up()
        self.look_ahead()
        self.find_core()

    cdef inline Sum* before(self, Py_ssize_t number) except NULL:
        return <Sum*>item(&self.running, number)

    cdef inline Ahead* ahead_of(self, Py_ssize_t position) except NULL:
        return <Ahead*>item(&self.ahead, position)

    cdef inline double mass(self, int first, int end) except -1:
        return self.before(end).mass - self.before(first).mass

    cdef inline float mean(self, int first, int end) except -2:
        cdef double size = self.before(end).size - self.before(first).size
        return self.mass(first, end) / size if size > 0 else -1

    cdef inline int number_at(self, Py_ssize_t position) except -1:
        return text_at(self.layout, max(position, 0)).number if position < self.count else self.layout.blocks.count

    cdef inline float score(self, Py_ssize_t position) except -2:
        return score_at(self.rows, position)[0] if 0 <= position < self.count else -1

    cdef inline bint is_sure(self, Py_ssize_t position) except -1:
        return self.score(position) > 0.6 and text_at(self.layout, position).size >= SURE_SIZE

    cdef int add_up(self) except -1:
        cdef Py_ssize_t number, position = 0
        cdef Block* block
        cdef Sum* kin
        cdef float score
        for number in range(self.layout.blocks.count):
            block, score = block_at(self.layout, number), 0
            if block.size:
                score, kin, position = self.score(position), <Sum*>item(&self.kin, block.kin), position + 1
                kin[0], self.best = Sum(kin.size + block.size, kin.mass + block.size * score), max(self.best, score)
            self.before(number + 1).size = self.before(number).size + block.size
            self.before(number + 1).mass = self.before(number).mass + block.size * score
        self.page_mass = self.mass(0, self.layout.blocks.count)
        return 0

    cdef int look_ahead(self) except -1:
        cdef Py_ssize_t position
        cdef Ahead ahead = Ahead(self.count + FAR, self.count)
        self.ahead_of(self.count)[0] = ahead
        for position in range(self.count - 1, -1, -1):
            ahead.sure = position if self.is_sure(position) else ahead.sure
            ahead.heading = position if text_at(self.layout, position).heading_level else ahead.heading
            self.ahead_of(position)[0] = ahead
        return 0

    cdef int find_core(self) except -1:
        cdef Py_ssize_t number
        cdef Element* element
        cdef double gain
        for number in range(self.layout.elements.count):
            element = element_at(self.layout, number)
            gain = share(2 * self.mass(element.first_block, element.end_block), element.totals.size + self.page_mass)
            if not number or gain >= self.core_gain:
                self.core, self.core_gain = element, gain
        return 0

    cdef Around around(self, Block* block, int first, int end) except *:
        return Around(self.mean(first, block.number), self.mean(block.number + 1, end))

    cdef int describe(self, Py_ssize_t position, Py_ssize_t heading, Py_ssize_t last_sure) except -1:
        cdef Block* block = text_at(self.layout, position)
        cdef Context* context = &row_at(self.rows, position).context
        cdef Element* element = NULL
        cdef Sum* kin = <Sum*>item(&self.kin, block.kin)
        cdef int side, level
        for side in range(4):
            context.neighbour_scores[side] = self.score(position + side - 2 + (side > 1))
        context.near = self.around(block, self.number_at(position - NEAR), self.number_at(position + NEAR + 1))
        context.far = self.around(block, self.number_at(position - FURTHER), self.number_at(position + FURTHER + 1))
        for level in range(LEVELS):
            element = element.wider if level else container_of(block)
            context.wider[level] = ScoredAncestor(
                mean=self.mean(element.first_block, element.end_block),
                share_of_mass=share(self.mass(element.first_block, element.end_block), self.page_mass),
            )
            if level < 2:
                context.within[level] = self.around(block, element.first_block, element.end_block)
        context.kin_mean, context.kin_share_of_mass = share(kin.mass, kin.size), share(kin.mass, self.page_mass)
        context.mass_before = self.mass(0, block.number)
        context.mass_after = self.mass(block.number + 1, self.layout.blocks.count)
        context.share_of_mass_before = share(self.mass(0, block.number), self.page_mass)
        context.since_sure = min(position - last_sure, FAR)
        context.until_sure = min(self.ahead_of(position + 1).sure - position, FAR)
        context.heading_score = self.score(heading)
        context.section_mean = self.mean(self.number_at(heading), self.number_at(self.ahead_of(position + 1).heading))
        context.blocks_from_core = blocks_away(block, self.core.first_block, self.core.end_block)
        context.core_gain, context.core_mean = self.core_gain, self.mean(self.core.first_block, self.core.end_block)
        context.page_mass, context.page_mean = self.page_mass, share(self.page_mass, self.layout.page.size)
        context.below_best = context.score - self.best
        return 0


def add_context(Rows rows not None, float least):
    """Blocks that score under `least` get no second pass, so of most of them only the score is filled in."""
    cdef Surroundings surroundings = Surroundings(rows)
    cdef Py_ssize_t position, heading = -1, last_sure = -FAR
    for position in range(surroundings.count):
        heading = position if text_at(rows.layout, position).heading_level else heading
        row_at(rows, position).context.score = surroundings.score(position)
        if surroundings.score(position) >= least or may_be_headline(text_at(rows.layout, position)):
            surroundings.describe(position, heading, last_sure)
        last_sure = position if surroundings.is_sure(position) else last_sure
