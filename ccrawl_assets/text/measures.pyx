"""Measures of a document's quality. Faults are looked for in the prose, and set against all of its content.

`rules.toml` says what each one means.
"""

cimport cython
from libc.stdint cimport uint64_t

from ccrawl_assets.extractors.native.memory cimport Arena, Array, item

from .letters cimport WORD_WEIGHT
from .scan cimport *
from .table cimport *

cdef enum:
    SHORT_LINE_CHARS = 30
    VARIETY_WINDOW = 100 * WORD_WEIGHT
    LONGEST_TEASER = 80 * WORD_WEIGHT
    FEWEST_TEASERS = 4
    SHORTEST_PARAGRAPH = 20 * WORD_WEIGHT


cdef inline double share(double part, double whole) noexcept:
    return part / whole if whole else 0


cdef struct Repeats:
    double repeated  # weight in runs that stood earlier
    double top  # weight of all occurrences of the commonest run
    double fresh  # weight at the start of a run that is not among the last hundred words


@cython.final
cdef class Runs:
    """Runs of so many words, where several letters of an unspaced script make one word."""

    cdef Arena arena
    cdef Array hashes, weights  # of each prefix of the chosen words
    cdef Array counts  # of each run so far, at its latest start
    cdef Table table

    def __init__(self, Scan scan, Table table, int left_out):
        cdef Py_ssize_t index, count = 0
        cdef Word word
        self.arena, self.table = Arena(), table
        self.hashes = self.arena.zeroed(scan.words.count + 1, sizeof(uint64_t))
        self.weights = self.arena.zeroed(scan.words.count + 1, sizeof(int))
        self.counts = self.arena.zeroed(scan.words.count + 1, sizeof(int))
        cdef uint64_t* hashes = <uint64_t*>self.hashes.items
        cdef int* weights = <int*>self.weights.items
        for index in range(scan.words.count):
            word = words_of(scan)[index]
            if not word.flags & left_out:
                hashes[count + 1] = hashes[count] * HASH_BASE + word.hash
                weights[count + 1] = weights[count] + word.weight
                count += 1
        self.hashes.count = count

    cdef Repeats repeats(self, int words) except *:
        cdef uint64_t* hashes = <uint64_t*>self.hashes.items
        cdef int* weights = <int*>self.weights.items
        cdef int* counts = <int*>self.counts.items
        cdef Py_ssize_t start, stop = 0, reached = 0, count = self.hashes.count
        cdef long repeated = 0, fresh = 0, top = 0
        cdef int wanted = words * WORD_WEIGHT
        cdef uint64_t hash
        cdef Slot* slot
        self.table.clear(2 * count)
        for start in range(count):
            while stop <= count and weights[stop] - weights[start] < wanted:
                stop += 1
            if stop > count:
                break
            hash = span_hash(hashes, start, stop)
            slot, counts[start] = slot_of(self.table, hash), 1
            if slot.value:
                counts[start] += counts[slot.value - 1]
                top = max(top, counts[start])
                repeated, reached = repeated + weights[stop] - weights[max(start, reached)], stop
            if not slot.value or weights[start] - weights[slot.value - 1] > VARIETY_WINDOW:
                fresh += weights[start + 1] - weights[start]
            slot.key, slot.value = hash, start + 1
        return Repeats(repeated, min(top * wanted, weights[count]), fresh)


cdef class Meter:
    cdef Table table

    def __init__(self):
        self.table = Table()

    def measure(self, Scan scan not None):
        """After a Lexicon has marked the words. A measure that the document is too short for is None."""
        cdef double whole = 0, prose = 0, linked = 0, addresses = 0, lettered = 0, stop_words = 0
        cdef double chars = 0, garbled = 0, spaced = 0, spaced_chars = 0, wordy = 0, quoted = 0
        cdef Py_ssize_t index
        cdef Word word
        for index in range(scan.words.count):
            word = words_of(scan)[index]
            if word.flags & UNREAD:
                addresses += word.weight * (word.flags & (LINKED | STRUCTURED) == LINKED) / 4.0
                continue
            whole, chars = whole + word.weight, chars + word.chars
            linked += word.weight * (word.flags & LINKED > 0)
            garbled += word.chars * (word.flags & GARBLED > 0)
            if word.flags & STRUCTURED:
                wordy += word.weight * (word.flags & HAS_LETTER > 0)
                continue
            prose, quoted = prose + word.weight, quoted + word.weight * (word.flags & QUOTED > 0)
            lettered += word.weight * (word.flags & HAS_LETTER > 0)
            stop_words += word.weight * (word.flags & STOP_WORD > 0)
            if word.weight == WORD_WEIGHT:
                spaced, spaced_chars = spaced + 1, spaced_chars + word.chars
        cdef double structured = whole - prose
        cdef Runs runs = Runs(scan, self.table, STRUCTURED | UNREAD | QUOTED)
        cdef Repeats ones = runs.repeats(1), twos = runs.repeats(2), fives = runs.repeats(5)
        cdef Runs every_run = Runs(scan, self.table, UNREAD | QUOTED) if structured else runs
        cdef Repeats long_ones = every_run.repeats(20)
        is_spaced, variety = 2 * spaced * WORD_WEIGHT > prose, None
        if 2 * prose > whole and prose >= VARIETY_WINDOW:
            variety = share(ones.fresh + quoted, prose)
        elif whole >= VARIETY_WINDOW and wordy > 0.9 * whole and 2 * WORD_WEIGHT * scan.structure_signs < wordy:
            variety = share(every_run.repeats(1).fresh, whole)  # words alone in a fence or a table are no code or data
        # Japanese blogs break a sentence into short lines and end it with an emoji, but its particles remain.
        running = prose if not is_spaced and 4 * stop_words > prose else running_weight(scan)
        measures = {
            "words": whole / WORD_WEIGHT,
            "word_length": share(spaced_chars, spaced) if 2 * spaced * WORD_WEIGHT > whole else None,
            "letter_word_share": share(lettered + structured, whole),
            "garbled_share": share(garbled, chars),
            "link_share": share(linked + addresses, whole + addresses),
            "sentence_share": share(running + structured, whole),
            "stop_word_share": share(stop_words + structured, whole),
            "top_word_share": share(ones.top, whole),
            "top_pair_share": share(twos.top, whole),
            "repeated_pair_share": share(twos.repeated, whole) if prose <= 5 * VARIETY_WINDOW else None,
            "repeated_phrase_share": share(fives.repeated, whole),
            "repeated_passage_share": share(long_ones.repeated, whole),
            "variety": variety,
        }
        self.add_line_measures(scan, whole, measures)
        return measures

    cdef int add_line_measures(self, Scan scan, double whole, dict measures) except -1:
        cdef double chars = scan.line_breaks, repeats = 0, repeated_chars = 0, stopped = 0, short = 0, cut = 0
        cdef double teasers = 0, teased = 0, since_teaser = 0, weight, linked
        cdef Py_ssize_t number, index, lines = scan.lines.count
        cdef Word* words = words_of(scan)
        cdef Line* line
        cdef Slot* slot
        self.table.clear(lines)
        for number in range(lines):
            line, weight, linked = <Line*>item(&scan.lines, number), 0, 0
            chars += line.chars
            if line.flags & IS_STRUCTURED:
                stopped, since_teaser = stopped + 1, LONGEST_TEASER + 1
                continue
            for index in range(line.first, line.stop):
                if not words[index].flags & UNREAD:
                    weight += words[index].weight
                    linked += words[index].weight * (words[index].flags & LINKED > 0)
            slot = slot_of(self.table, line.hash)
            if slot.value and weight and not line.flags & (IS_HEADING | IS_QUOTED):
                repeats, repeated_chars = repeats + 1, repeated_chars + line.chars
            if not line.flags & IS_QUOTED:  # a reply quotes what it answers
                slot.key, slot.value = line.hash, 1
            stopped += line.flags & ENDS_IN_STOP > 0
            short += line.chars <= SHORT_LINE_CHARS
            cut += weight * (line.flags & IS_CUT_SHORT > 0)
            since_teaser += weight
            if weight and (marks_a_teaser(words, line, linked, weight) or (number and is_dateline(words, line))):
                if since_teaser <= LONGEST_TEASER:
                    teasers, teased = teasers + 1, teased + since_teaser
                since_teaser = 0
        teased += since_teaser if since_teaser <= LONGEST_TEASER else 0
        measures["dup_line_frac"] = share(repeats, lines)
        measures["dup_line_char_frac"] = share(repeated_chars, chars)
        measures["line_punct_ratio"] = share(stopped, lines)
        measures["short_line_ratio"] = share(short, lines)
        measures["cut_short_share"] = share(cut, whole)
        measures["teaser_share"] = share(teased, whole) if teasers >= FEWEST_TEASERS else 0.0
        return 0


cdef double running_weight(Scan scan) except -1:
    """Of words in sentences. A long line that is rich in stop words needs no punctuation, as in a transcript."""
    cdef Py_ssize_t number, index, total = 0, weight, in_sentences, stop_words
    cdef Word* words = words_of(scan)
    cdef Line* line
    for number in range(scan.lines.count):
        line, weight, in_sentences, stop_words = <Line*>item(&scan.lines, number), 0, 0, 0
        for index in range(line.first, line.stop):
            if not words[index].flags & (STRUCTURED | UNREAD | LINKED):
                weight += words[index].weight
                in_sentences += words[index].weight * (words[index].flags & IN_SENTENCE > 0)
                stop_words += words[index].weight * (words[index].flags & STOP_WORD > 0)
        total += weight if weight >= SHORTEST_PARAGRAPH and 10 * stop_words >= 3 * weight else in_sentences
    return total


cdef bint is_dateline(Word* words, Line* line) noexcept:
    """Whether it is a short line with a year, under a heading of several words. It is not the first line."""
    cdef Py_ssize_t index
    if not (line[-1].flags & IS_HEADING and line[-1].stop - line[-1].first >= 3):
        return False
    if line.flags & (IS_ITEM | IS_HEADING | ENDS_IN_STOP) or line.stop - line.first > 10:
        return False
    for index in range(line.first, line.stop):
        if words[index].chars == 4 and not words[index].flags & (HAS_LETTER | UNREAD):
            return True
    return False


cdef bint marks_a_teaser(Word* words, Line* line, double linked, double weight) noexcept:
    """Whether the line breaks off, says "read more", is a linked title or is an item that opens with one."""
    cdef Py_ssize_t first = line.first, last = line.stop - 1
    while words[last].flags & UNREAD:
        last -= 1
    if line.flags & IS_CUT_SHORT or words[last].flags & TEASES:
        return True
    if linked < 3 * WORD_WEIGHT:
        return line.flags & IS_HEADING and linked == weight
    while words[first].flags & UNREAD:
        first += 1
    return 5 * linked >= 4 * weight or (line.flags & IS_ITEM and words[first].flags & LINKED)
