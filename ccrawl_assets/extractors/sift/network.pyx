"""A small neural network that scores a page's blocks together. `training/network.py` has its twin, with gradients.

Each round shows a block the means of the values of its neighbours, its section, its ancestors and its kin.
"""

cimport cython
from libc.math cimport copysignf, exp, fabsf, sqrt
from libc.string cimport memcpy

from ccrawl_assets.extractors.native.memory cimport Arena, Array, item, push

from .features cimport Rows, fits_a_headline, may_be_headline, row_at, score_at
from .layout cimport *
from .row cimport FEATURE_COUNT, LEVELS

cdef enum:
    WIDTH = 48
    ROUNDS = 2
    SHOWN = 12  # of a block's values, to the others in one round
    SPANS = 11
    MIXED = WIDTH + (SPANS + 1) * SHOWN
    NEAR = 5  # blocks
    LINE_BYTES = 64

# Menus are half of a page's blocks and the trees are sure of them, so the network never sees them.
cdef float LEAST_SCORE = 0.02

NETWORK_SHARE = 0.6  # of a block's score; the rest is the trees'
SHAPE = (WIDTH, ROUNDS, SHOWN, SPANS)

cdef extern from *:
    """
    /* Each sum is taken in one order, so wider vectors give the same result. Two rows share each load. */
    #define MULTIPLY_TWO(name, target, lanes) \\
    target static void name(const float *rows, int length, const float *weights, float *sums) { \\
        typedef float vector __attribute__((vector_size(4 * lanes), aligned(4))); \\
        enum { count = NETWORK_WIDTH / lanes }; \\
        const vector *line = (const vector *)weights; \\
        vector first[count], second[count]; \\
        for (int j = 0; j < count; j++) first[j] = second[j] = line[count * length + j]; \\
        for (int i = 0; i < length; i++, line += count) \\
            for (int j = 0; j < count; j++) first[j] += rows[i] * line[j], second[j] += rows[length + i] * line[j]; \\
        for (int j = 0; j < count; j++) ((vector *)sums)[j] = first[j], ((vector *)sums)[count + j] = second[j]; \\
    }
    enum { NETWORK_WIDTH = 48 };
    MULTIPLY_TWO(multiply_by_4, , 4)
    #if defined(__x86_64__)
    MULTIPLY_TWO(multiply_by_8, __attribute__((target("avx2"))), 8)
    MULTIPLY_TWO(multiply_by_16, __attribute__((target("avx512f"))), 16)
    #define multiply_two (__builtin_cpu_supports("avx512f") ? multiply_by_16 \\
                          : __builtin_cpu_supports("avx2") ? multiply_by_8 : multiply_by_4)
    #else
    #define multiply_two multiply_by_4
    #endif
    """
    const int NETWORK_WIDTH
    void multiply_two(const float* rows, int length, const float* weights, float* sums) noexcept

assert NETWORK_WIDTH == WIDTH


# The last row of each matrix is its bias.
cdef struct Weights:
    float first[FEATURE_COUNT + 1][WIDTH]
    float rounds[ROUNDS][MIXED + 1][WIDTH]
    float last[WIDTH + 1][2]  # for content, and for the headline


@cython.final
cdef class Aligned:
    """The stored weights, where no vector of them lies across two cache lines."""

    cdef Arena arena
    cdef Weights* weights

    def __cinit__(self, bytes stored not None):
        if len(stored) != sizeof(Weights):
            raise ValueError("The network has the wrong size.")
        self.arena = Arena()
        cdef char* room = self.arena.empty(sizeof(Weights) + LINE_BYTES, 1).items
        self.weights = <Weights*>memcpy(room + LINE_BYTES - <size_t>room % LINE_BYTES, <const char*>stored, len(stored))


cdef struct Span:
    int first, end


# A block that the network sees. Spans count among those.
cdef struct Member:
    Block* block
    float weight
    Span spans[SPANS]
    float values[WIDTH]


cdef struct Sum:
    double weight
    double values[SHOWN]


cdef union Bits:
    float value
    int number


cdef inline void squash(const float* features, float* inputs) noexcept:
    """Roughly a signed logarithm, which is what a float's bits are as a number."""
    cdef Bits bits
    cdef int index
    for index in range(FEATURE_COUNT):
        bits.value = 1 + 4 * fabsf(features[index])
        inputs[index] = copysignf(<float>(bits.number - 0x3F800000) * <float>(1.0 / 0x800000), features[index])


cdef inline void write_mean(Sum* end, Sum* first, float* means) noexcept:
    cdef double scale = 1 / (end.weight - first.weight + 1)
    cdef int index
    for index in range(SHOWN):
        means[index] = (end.values[index] - first.values[index]) * scale


@cython.final
cdef class Network:
    """Of one page, once the trees have scored its rows."""

    cdef Rows rows
    cdef Arena arena
    cdef Array members
    cdef Py_ssize_t count

    def __cinit__(self, Rows rows not None):
        cdef Layout layout = rows.layout
        cdef Py_ssize_t number
        cdef Block* block
        self.rows, self.arena = rows, Arena()
        self.members = self.arena.empty(layout.texts.count, sizeof(Member))
        cdef Array before = self.arena.zeroed(layout.blocks.count + 1, sizeof(int))
        for number in range(layout.blocks.count):
            block = block_at(layout, number)
            if block.size and (score_at(rows, block.position)[0] >= LEAST_SCORE or may_be_headline(block)):
                (<Member*>push(&self.members, sizeof(Member))).block = block
            (<int*>item(&before, number + 1))[0] = self.members.count
        self.count = self.members.count
        self.find_spans(<int*>before.items)

    cdef inline Member* member(self, Py_ssize_t index) except NULL:
        return <Member*>item(&self.members, index)

    cdef int find_spans(self, int* before) except -1:
        cdef int at, level, count = self.count, heading = 0
        cdef Member* member
        cdef Element* element
        for at in range(count):
            member = self.member(at)
            member.weight, element = sqrt(member.block.size), container_of(member.block)
            heading = at if member.block.heading_level else heading
            member.spans[0].first = heading
            member.spans[1], member.spans[2] = Span(max(at - 1, 0), at), Span(at + 1, min(at + 2, count))
            member.spans[3], member.spans[4] = Span(max(at - NEAR, 0), at), Span(at + 1, min(at + NEAR + 1, count))
            member.spans[5], member.spans[6] = Span(0, at), Span(at + 1, count)
            for level in range(LEVELS):
                member.spans[7 + level] = Span(before[element.first_block], before[element.end_block])
                element = element.wider
        heading = count
        for at in range(count - 1, -1, -1):
            self.member(at).spans[0].end = heading
            heading = at if self.member(at).block.heading_level else heading
        return 0

    cdef int read_features(self, const Weights* weights) except -1:
        cdef float inputs[2][FEATURE_COUNT]
        cdef Py_ssize_t at
        cdef int side
        for at in range(0, self.count, 2):
            for side in range(2):
                position = self.member(min(at + side, self.count - 1)).block.position
                squash(<float*>row_at(self.rows, position), inputs[side])
            self.add_layer(at, inputs[0], FEATURE_COUNT, weights.first[0])
        return 0

    cdef int add_layer(self, Py_ssize_t at, const float* two_rows, int length, const float* weights) except -1:
        cdef float sums[2][WIDTH]
        cdef float* values
        cdef int side, index
        multiply_two(two_rows, length, weights, sums[0])
        for side in range(min(2, self.count - at)):
            values = self.member(at + side).values
            for index in range(WIDTH):
                values[index] += sums[side][index] if sums[side][index] > 0 else 0
        return 0

    cdef int mix(self, const Weights* weights, int round_number) except -1:
        cdef Array running = self.arena.zeroed(self.count + 1, sizeof(Sum))
        cdef Array kin = self.arena.zeroed(self.rows.layout.kin_count, sizeof(Sum))
        cdef Sum* sums = <Sum*>running.items
        cdef Sum* own_kin
        cdef Member* member
        cdef float inputs[2][MIXED]
        cdef Py_ssize_t at
        cdef int side, index
        for at in range(self.count):
            member = self.member(at)
            own_kin = <Sum*>item(&kin, member.block.kin)
            sums[at + 1].weight, own_kin.weight = sums[at].weight + member.weight, own_kin.weight + member.weight
            for index in range(SHOWN):
                shown = member.weight * member.values[round_number * SHOWN + index]
                sums[at + 1].values[index] = sums[at].values[index] + shown
                own_kin.values[index] += shown
        for at in range(0, self.count, 2):
            for side in range(2):
                member = self.member(min(at + side, self.count - 1))
                memcpy(inputs[side], member.values, sizeof(member.values))
                for index in range(SPANS):
                    span = member.spans[index]
                    write_mean(&sums[span.end], &sums[span.first], &inputs[side][WIDTH + index * SHOWN])
                write_mean(<Sum*>item(&kin, member.block.kin), sums, &inputs[side][WIDTH + SPANS * SHOWN])
            self.add_layer(at, inputs[0], MIXED, weights.rounds[round_number][0])
        return 0

    def rescore(self, Aligned stored not None):
        """Mixes its own into each score. Returns the likeliest headline's position, and the odds of any."""
        cdef const Weights* weights = stored.weights
        cdef Member* member
        cdef Py_ssize_t at, headline = -1
        cdef double content, heading, best = 0, odds = 0, own_share = NETWORK_SHARE
        cdef int index
        self.read_features(weights)
        for index in range(ROUNDS):
            self.mix(weights, index)
        for at in range(self.count):
            member, content, heading = self.member(at), weights.last[WIDTH][0], weights.last[WIDTH][1]
            for index in range(WIDTH):
                content += member.values[index] * weights.last[index][0]
                heading += member.values[index] * weights.last[index][1]
            score = score_at(self.rows, member.block.position)
            score[0] += own_share * (1 / (1 + exp(-content)) - score[0])
            if fits_a_headline(member.block):
                odds += exp(heading)
                if headline < 0 or heading > best:
                    headline, best = member.block.position, heading
        return headline, odds

    def facts(self):
        """For training: each member's position, kin, weight, whether it may be the headline, spans and inputs."""
        cdef float inputs[FEATURE_COUNT]
        cdef Member* member
        found = []
        for at in range(self.count):
            member = self.member(at)
            squash(<float*>row_at(self.rows, member.block.position), inputs)
            spans, squashed = (<char*>member.spans)[:sizeof(member.spans)], (<char*>inputs)[:sizeof(inputs)]
            block = member.block
            found.append((block.position, block.kin, member.weight, fits_a_headline(block), spans, squashed))
        return found
