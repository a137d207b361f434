"""MinHash over runs of words: a hash for each band, and a sketch from which similarity can be estimated."""

from libc.stdint cimport uint32_t, uint64_t

from ccrawl_assets.extractors.native.memory cimport Arena, Array

from .scan cimport *
from .table cimport HASH_BASE, POWERS, mixed

cdef extern from *:
    """
    #define LANES 32
    #if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
    __attribute__((target_clones("avx2", "default")))
    #endif
    static void lowest(const uint32_t* runs, Py_ssize_t count, const uint32_t* factors, uint32_t* minima) {
        uint32_t low[LANES];
        for (int lane = 0; lane < LANES; lane++) low[lane] = UINT32_MAX;
        for (Py_ssize_t run = 0; run < count; run++)
            for (int lane = 0; lane < LANES; lane++) {
                uint32_t value = runs[run] * factors[lane];
                low[lane] = value < low[lane] ? value : low[lane];
            }
        for (int lane = 0; lane < LANES; lane++) minima[lane] = low[lane];
    }
    """
    enum: LANES
    void lowest(const uint32_t* runs, Py_ssize_t count, const uint32_t* factors, uint32_t* minima)

cdef enum:
    MOST_HASHES = 1024
    SKETCHED = 128  # two bits of each of these minima make the four words of a sketch

MAX_HASHES, SKETCH_WORDS, SKETCH_HASHES = MOST_HASHES, 4, SKETCHED

cdef uint32_t FACTORS[MOST_HASHES]
for number in range(MOST_HASHES):
    FACTORS[number] = mixed((<uint64_t>number + 1) * HASH_BASE) | 1


def sign(Scan scan not None, int run_words, int bands, int band_size):
    """The sketch and then the bands, as 64-bit words. Nothing for a text without a word."""
    cdef Py_ssize_t index, band, words = scan.words.count, span = min(words, run_words)
    cdef uint32_t minima[MOST_HASHES]
    cdef uint64_t signature[4 + MOST_HASHES]
    cdef uint64_t hash = 0, bits
    if not (0 < run_words <= 64 and 0 < bands and 0 < band_size <= MOST_HASHES // bands):
        raise ValueError("no such signature")
    if not words:
        return b""
    cdef Arena arena = Arena()
    cdef uint32_t* runs = <uint32_t*>arena.empty(words, sizeof(uint32_t)).items
    for index in range(words):
        hash = hash * HASH_BASE + words_of(scan)[index].hash
        hash -= words_of(scan)[index - span].hash * POWERS[span] if index >= span else 0
        runs[index] = mixed(hash) | 1
    for index in range((max(<int>SKETCHED, bands * band_size) + LANES - 1) // LANES):
        lowest(runs + span - 1, words - span + 1, FACTORS + index * LANES, minima + index * LANES)
    signature[0] = signature[1] = signature[2] = signature[3] = 0
    for index in range(SKETCHED):
        bits = mixed(minima[index])
        signature[index // 64 * 2] |= (bits & 1) << index % 64
        signature[index // 64 * 2 + 1] |= (bits >> 1 & 1) << index % 64
    for band in range(bands):
        hash = band
        for index in range(band * band_size, (band + 1) * band_size):
            hash = mixed(hash * HASH_BASE + minima[index])
        signature[4 + band] = hash
    return (<char*>signature)[: 8 * (4 + bands)]
