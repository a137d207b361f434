"""Holds a document's measures against the rules of its language."""

from itertools import chain

from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.math cimport NAN

from ccrawl_assets.text.lexicon import Lexicon
from ccrawl_assets.text.measures import Meter
from ccrawl_assets.text.scan import Scan

TEASERS_ENDS = "more"
cdef double NEAR = 0.15  # a value within this share of a limit has barely passed


class Judge:
    def __init__(self, rules):
        self._rules, self._meter, self._languages = rules, Meter(), {}
        self._lists = sorted(rules.lists, key=lambda name: (name != TEASERS_ENDS, name))
        self._measures = [(f"{name}_share", f"{name}_density") for name in self._lists]
        self._names = [*self._meter.measure(Scan()), *chain(*self._measures)]

    def _of(self, language):
        """Its lexicon, and its rules with the place of each one's measure."""
        rules = self._rules
        language = language if language in rules.limits or language in rules.stop_words else ""
        if language not in self._languages:
            stop_words = rules.stop_words.get(language, []) + rules.stop_words["eng"]
            lexicon = Lexicon([stop_words, *map(rules.lists.get, self._lists)])
            self._languages[language] = lexicon, [(self._names.index(r.measure), *r) for r in rules.of(language)]
        return self._languages[language]

    def measures(self, scan, language):
        found = self._of(language)[0].mark(scan)
        measures = self._meter.measure(scan)
        cdef double words = measures["words"] or 1, covered, entries
        for (share, density), (covered, entries) in zip(self._measures, found[1:]):
            measures[share], measures[density] = covered / words, 100 * entries / words
        return measures

    def measure(self, scan, language, dict former={}):
        """As doubles, with NaN for none. `former` has measures from when the text still had its links."""
        cdef dict measures = self.measures(scan, language)
        cdef bytes packed = PyBytes_FromStringAndSize(NULL, len(measures) * sizeof(double))
        cdef Py_ssize_t at
        for name, value in former.items():
            measures[name] = max(value, measures[name] or 0)
        for at, value in enumerate(measures.values()):
            (<double*><char*>packed)[at] = NAN if value is None else value
        return packed

    def judge(self, bytes measures not None, language):
        """Whether it passes, the rule that is broken or barely kept, and its value."""
        cdef double value, limit, room, least = NEAR
        cdef Py_ssize_t at
        if len(measures) != len(self._names) * <Py_ssize_t>sizeof(double):
            raise ValueError("these measures were taken for other lists")
        nearest = True, "", 0.0
        for at, name, _, limit, is_minimum in self._of(language)[1]:
            value = (<double*><char*>measures)[at]
            room = value - limit if is_minimum else limit - value
            if room < 0:
                return False, name, value
            if room < least * limit:
                nearest, least = (True, name, value), room / limit
        return nearest
