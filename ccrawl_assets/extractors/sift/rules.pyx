"""From scores to verdicts: a threshold and the rules, in their order. `benchmarks/rules.py` weighs each."""

from .clutter cimport *
from .comments cimport *
from .footnotes cimport keep_footnotes
from .gaps cimport *
from .headings cimport *
from .layout cimport share
from .pictures cimport *
from .siblings cimport *
from .threads cimport arrange_thread
from .verdicts cimport *

ctypedef int (*Apply)(Verdicts) except -1

cdef enum:
    THRESHOLD_ROUNDS = 5

cdef float LEAST_SHARE_OF_BEST = 0.45  # of the highest score on the page
cdef float MARGIN = 1.05  # since the rules after it keep more than they drop


cdef class Rule:
    cdef Apply apply


cdef Rule rule(Apply apply):
    cdef Rule made = Rule()
    made.apply = apply
    return made


cdef dict BY_NAME = {
    "bar_comments": rule(bar_comments),
    "score_siblings_alike": rule(score_siblings_alike),
    "apply_threshold": rule(apply_threshold),
    "arrange_thread": rule(arrange_thread),
    "fill_holes": rule(fill_holes),
    "finish_the_text": rule(finish_the_text),
    "drop_pointers": rule(drop_pointers),
    "complete_a_manual": rule(complete_a_manual),
    "keep_what_is_introduced": rule(keep_what_is_introduced),
    "bar_templates": rule(bar_templates),
    "keep_footnotes": rule(keep_footnotes),
    "drop_copies": rule(drop_copies),
    "keep_titles_of_parts": rule(keep_titles_of_parts),
    "tie_headings": rule(tie_headings),
    "start_at_headline": rule(start_at_headline),
    "refuse_scraps": rule(refuse_scraps),
    "follow_neighbours": rule(follow_neighbours),
}
RULES = tuple(BY_NAME)


cdef int apply_rules(Verdicts verdicts, object without) except -1:
    for name, one in BY_NAME.items():
        if name not in without:
            (<Rule>one).apply(verdicts)
    return 0


cdef int apply_threshold(Verdicts verdicts) except -1:
    """Expected F1 is highest where the threshold is half of it, so a page of doubtful blocks keeps its best."""
    cdef double mass = 0, kept_mass, kept_size, threshold = 0, best = 0
    cdef Py_ssize_t number
    cdef int _round
    cdef Verdict* verdict
    for number in range(verdicts.count):
        verdict = verdict_at(verdicts, number)
        mass, best = mass + verdict.score * verdict.block.size, max(best, verdict.score)
    for _round in range(THRESHOLD_ROUNDS):
        kept_mass = kept_size = 0
        for number in range(verdicts.count):
            verdict = verdict_at(verdicts, number)
            if verdict.score >= threshold:
                kept_mass += verdict.score * verdict.block.size
                kept_size += verdict.block.size
        threshold = share(kept_mass, kept_size + mass)
    verdicts.threshold = max(threshold, LEAST_SHARE_OF_BEST * best) * MARGIN
    for number in range(verdicts.count):
        verdict = verdict_at(verdicts, number)
        if verdict.block.size and verdict.score >= verdicts.threshold:
            keep(verdict)
    return 0
