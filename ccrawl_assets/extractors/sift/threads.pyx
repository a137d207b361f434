"""Finds a thread's posts, keeps the message of each and nothing else of it, and puts the speaker's name above.

Posts are like elements that each name a person or a date. The message is the part that they have in common and
that the model believes in most, so a short reply stays with the long ones.
"""

cimport cython

from ccrawl_assets.extractors.html.dom cimport tag_name
from ccrawl_assets.extractors.html.node cimport *
from ccrawl_assets.extractors.html.tags cimport *
from ccrawl_assets.extractors.native.memory cimport Array, item, push
from ccrawl_assets.extractors.native.numbering cimport *
from ccrawl_assets.extractors.native.text cimport *

from .layout cimport *
from .speakers cimport first_name_line, speaker_of
from .verdicts cimport *
from .words cimport group_bits

import re

cdef enum:
    MAX_OPENING_LEVELS = 8  # between the text of an opening post and its frame
    MAX_ROWS_UNDER_A_NAME = 3
    LABEL_SIZE = 12  # such as "Quote:"
    LEAST_UNNAMED_POSTS = 4  # outside a forum, where no class word calls them posts
    TITLE_BLOCKS = 6  # at a post's start, among which its own title would be
    LEAST_TITLE_WORDS = 4
    DETAIL_SIZE = 60  # of a rank or a count
    OPENING_SIZE = 40
    SOFTWARES_LINE_SIZE = 150
    ACTION_SIZE = 30  # such as "Reply with quote"
    SIGNATURE_LEVELS = 5
    SIGNATURE_LINE_CHARS = 10
    LEAST_SPEECH = 15  # of likely text, which a box with only a member's details lacks

# The share of the page's likely text that the posts must hold.
cdef float POSTS_IN_A_FORUM = 0.1, POSTS_ELSEWHERE = 0.5
cdef float LEAST_MESSAGE_SCORE = 0.25
# Shares of one family's likely text, or of another's.
cdef float ALL = 0.98, NEARLY_ALL = 0.95, MOST = 0.8, OVER_HALF = 0.6
cdef float AS_GOOD = 0.85, CLEARLY_BETTER = 1.15
cdef float CLEARLY_MORE = 1.5  # members
cdef unsigned int POST = group_bits("post comment review"), QUOTED = group_bits("quote")
cdef unsigned int SIDEBAR = group_bits("sidebar"), WIDGET = group_bits("widget")
cdef unsigned int ACTIONS = group_bits("button social")
cdef unsigned int NEVER_SAID = group_bits("button social form hidden promotion overlay")
SIGNATURE = re.compile(r"signature|(?:^|[\s_-])sig(?:n|line)?(?:\s|$)", re.I)
SOFTWARES_LINE = re.compile(
    r"\W*(?:(?:Last )?[Ee]dited (?:by|on|\d)|Last [Ee]dit(?:ed)?:|Edited .{3,30} by \S|"
    r"(?:Click to (?:expand|shrink)|Expand|Code: Select all)\W*$|"
    r"Zuletzt (?:bearbeitet|geändert)|Geändert von|Letzte Änderung|"
    r"Dernière (?:édition|modification)|Última edición|Последний раз редактировалось|本帖最后由)"
)
# Some forums set every message as a <blockquote>.
MESSAGE_CLASS = re.compile(r"(?:post|message)[-_]?(?:content|text|body)", re.I)
# Others set a quotation as a <div>.
QUOTE_CLASS = re.compile(r"(?:^|\s)(?:bb(?:code)?[-_]?)?quote(?:main|content)?(?:\s|$)", re.I)


# All the elements of one shape.
cdef struct Family:
    unsigned int shape
    int members, end  # the block after the last of them
    int size, link_size, titled, named, dated, speaking
    double worth, best_member


@cython.final
cdef class Thread:
    cdef Verdicts verdicts
    cdef Layout layout
    cdef Array posts
    cdef unsigned int message_shape
    cdef bint is_forum  # by its class words

    def __cinit__(self, Verdicts verdicts):
        self.verdicts, self.layout = verdicts, verdicts.layout
        self.is_forum = verdicts.forum_score > PROBABLY_A_FORUM
        self.posts = verdicts.arena.empty(self.layout.elements.count, sizeof(Element))

    cdef inline Element* post_at(self, Py_ssize_t index) except NULL:
        return <Element*>item(&self.posts, index)

    cdef bint find_posts(self) except -1:
        cdef Array families = self.verdicts.arena.zeroed(self.layout.elements.count, sizeof(Family))
        cdef Numbering shapes = new_numbering(self.verdicts.arena, self.layout.elements.count)
        cdef Py_ssize_t index
        cdef Element* element
        cdef Family* family
        cdef Family* best = NULL
        cdef Element post
        cdef int sidebar_end = 0
        for index in range(1, self.layout.elements.count):
            element = element_at(self.layout, index)
            if index >= sidebar_end and self.is_sidebar(element):
                sidebar_end = element.end_element
            if index < sidebar_end:
                continue
            if may_be_post(element) and (self.verdicts.forum_score > UNLIKELY_FORUM or element.groups & POST):
                post = self.whole_post(element)
                family = <Family*>item(&families, number_of(&shapes, shape_of(element)))
                self.count_in(family, &post, self.verdicts.mass(&post))
                family.named += element.groups & POST != 0
                family.dated += post.totals.dates > 0
                family.titled += self.has_own_title(&post)
        for index in range(shapes.used):
            family = <Family*>item(&families, index)
            if self.may_be_posts(family) and (not best or is_better_post(family, best)):
                best = family
        if not best or 2 * best.titled > best.members or 2 * best.link_size > best.size:
            return False
        needed = POSTS_IN_A_FORUM if self.is_forum else POSTS_ELSEWHERE
        if best.worth < needed * self.verdicts.mass(element_at(self.layout, 0)):
            return False
        self.collect_posts(best.shape)
        return True

    cdef bint is_sidebar(self, Element* element) except -1:
        """Its feed of recent activity looks like a thread. A wrapper may be named for the sidebar that it holds."""
        cdef Verdicts verdicts = self.verdicts
        if not (element.groups & SIDEBAR and verdicts.headline) or encloses(element, verdicts.headline.element):
            return False
        return element.groups & WIDGET or 2 * verdicts.mass(element) < verdicts.mass(element_at(self.layout, 0))

    cdef int collect_posts(self, unsigned int shape) except -1:
        """A class such as `odd` or `by-owner` changes a post's shape, so elements that are built alike count too."""
        cdef unsigned int build = 0
        cdef int sidebar_end = 0
        cdef Py_ssize_t index
        cdef Element* element
        for index in range(1, self.layout.elements.count):
            element = element_at(self.layout, index)
            if not build and shape_of(element) == shape and may_be_post(element):
                build = self.build_of(element)
        for index in range(1, self.layout.elements.count):
            element = element_at(self.layout, index)
            if index >= sidebar_end and self.is_sidebar(element):
                sidebar_end = element.end_element
            if index < sidebar_end:
                continue
            if shape_of(element) == shape:
                is_post = element.totals.size and (may_be_post(element) or element.groups & POST)
            else:
                is_post = build and build == self.build_of(element) and may_be_post(element)
            if is_post:
                (<Element*>push(&self.posts, sizeof(Element)))[0] = self.whole_post(element)
        return 0

    cdef unsigned int build_of(self, Element* element) except? 0:
        """Its tag and depth, and its first child's tag and class. Zero if that has no class."""
        cdef Element* child = element_at(self.layout, min(element.number + 1, element.end_element - 1))
        if child == element or not child.node.classes.size:
            return 0
        return (child.signature * 31 + element.node.tag) * 31 + element.depth

    cdef bint may_be_posts(self, Family* family) noexcept:
        if family.members < 2 or family.worth <= 0 or (self.is_forum and 2 * family.titled > family.members):
            return False
        if family.named and is_wrapper(family):
            return family.named == family.members and family.dated in (0, family.members)
        if family.named:
            return True
        if self.is_forum:
            return not is_wrapper(family)
        return min(family.speaking, family.dated) >= LEAST_UNNAMED_POSTS

    cdef Element whole_post(self, Element* first) except *:
        """In a table, the row with the name may have the message in the rows under it."""
        cdef Element post = first[0]
        cdef Element* row
        cdef int _count
        for _count in range(MAX_ROWS_UNDER_A_NAME if first.node.kind == ROW and not first.totals.prose_size else 0):
            row = element_at(self.layout, post.end_element) if post.end_element < first.parent.end_element else NULL
            if not row or row.totals.people:
                break
            post.end_block, post.end_element = row.end_block, row.end_element
            post.totals.dates += row.totals.dates
            post.totals.size += row.totals.size
            post.totals.link_size += row.totals.link_size
        return post

    cdef void count_in(self, Family* family, Element* element, double worth) noexcept:
        family.shape, family.members = shape_of(element), family.members + 1
        family.speaking += worth > LEAST_SPEECH
        if element.first_block >= family.end:  # a reply may stand inside the post that it answers
            family.end, family.worth = element.end_block, family.worth + worth
            family.best_member = max(family.best_member, worth)
            family.size += element.totals.size
            family.link_size += element.totals.link_size

    cdef bint has_own_title(self, Element* post) except -1:
        """As a teaser or a blog's post has. A forum repeats the thread's title, or sets the speaker as a heading."""
        cdef Py_ssize_t number
        cdef Block* block
        cdef Py_ssize_t end = min(post.end_block, post.first_block + TITLE_BLOCKS)
        for number in range(post.first_block, end if post.totals.headings else 0):
            block = block_at(self.layout, number)
            words = block.end_word - block.first_word
            is_title = words >= LEAST_TITLE_WORDS or (words > 1 and block.link_size > block.inner_link_size)
            if 0 < block.heading_level < 4 and is_title and not block.element.totals.people:
                return 2 * block.title_words < words
        return False

    cdef Py_ssize_t own_end(self, Py_ssize_t index) except -1:
        """The number of the element at which the post ends, or its first reply starts."""
        cdef Py_ssize_t end = self.post_at(index).end_element
        return min(end, self.post_at(index + 1).number) if index + 1 < self.posts.count else end

    cdef bint find_message_shape(self) except -1:
        cdef Array families = self.verdicts.arena.zeroed(self.layout.elements.count, sizeof(Family))
        cdef Numbering shapes = new_numbering(self.verdicts.arena, self.layout.elements.count)
        cdef Py_ssize_t index, number, end
        cdef Element* element
        cdef Family* family
        cdef Family* best = NULL
        for index in range(self.posts.count):
            end, name_line = self.own_end(index), first_name_line(self.layout, self.post_at(index))
            for number in range(self.post_at(index).number + 1, end):
                element = element_at(self.layout, number)
                if element.first_block <= name_line < element.end_block:
                    continue
                if element.end_element <= end and element.totals.size:
                    family = <Family*>item(&families, number_of(&shapes, shape_of(element)))
                    worth = self.verdicts.mass(element) - LEAST_MESSAGE_SCORE * element.totals.size
                    self.count_in(family, element, worth)
        for index in range(shapes.used):
            family = <Family*>item(&families, index)
            if 2 * family.members > self.posts.count and family.worth > 0:
                # Of two that hold the same, the inner one is better, unless it is a paragraph of the message.
                needed = ALL if family.members <= CLEARLY_MORE * self.posts.count else CLEARLY_BETTER
                if not best or family.worth > needed * best.worth:
                    best = family
        self.message_shape = best.shape if best else 0
        # An article above its comments, or among teasers, has most of the text in one of them.
        return best != NULL and (self.is_forum or best.best_member < MOST * best.worth)

    cdef Element* keep_message(self, Py_ssize_t index) except? NULL:
        """Returns its first element. A post of another make is left as the model judged it."""
        cdef Py_ssize_t number = self.post_at(index).number + 1, end = self.own_end(index), block
        cdef Element* post = self.post_at(index)
        cdef Element* first = NULL
        cdef Element* element
        cdef Verdict* verdict
        block = post.first_block
        while number < end:
            element, number = element_at(self.layout, number), number + 1
            if shape_of(element) == self.message_shape and element.end_element <= end:
                first, number = first if first else element, element.end_element
                self.doubt(block, element.first_block)
                self.keep_what_is_said(element)
                block = element.end_block
        if first:
            self.doubt(block, element_at(self.layout, end).first_block if end < post.end_element else post.end_block)
        return first

    cdef int doubt(self, Py_ssize_t first, Py_ssize_t end) except -1:
        """Ranks, counts, signatures and the thread's title."""
        cdef Py_ssize_t number
        cdef Verdict* verdict
        for number in range(first, end):
            verdict = verdict_at(self.verdicts, number)
            is_detail = verdict.block.size < DETAIL_SIZE or verdict.block.element.node.kind == TABLE
            if is_detail or verdict.block.heading_level or self.is_beside_the_point(verdict.block, NULL):
                bar(verdict)
        return 0

    cdef bint is_beside_the_point(self, Block* block, Element* message) except -1:
        if block.link_size + block.control_size == block.size <= ACTION_SIZE and block.element.groups & ACTIONS:
            return True
        if 0 < block.size < SOFTWARES_LINE_SIZE and SOFTWARES_LINE.match(self.layout.text_of(block)):
            return True
        return is_signature(block, message)

    cdef int keep_what_is_said(self, Element* message) except -1:
        cdef Py_ssize_t number
        cdef Verdict* verdict
        cdef Node* node
        for number in range(message.number, message.end_element):
            node = element_at(self.layout, number).node
            if node.kind == QUOTE and MESSAGE_CLASS.search(decoded(node.classes)):
                node.kind = BLOCK
            elif number > message.number and is_unmarked_quote(element_at(self.layout, number)):
                node.kind = QUOTE
            elif holds(node, ROW) and self.is_quoted_table(element_at(self.layout, number), message):
                node.kind = QUOTE
        for number in range(message.first_block, message.end_block):
            verdict = verdict_at(self.verdicts, number)
            if self.is_beside_the_point(verdict.block, message):
                bar(verdict)
            elif verdict.block.size and not groups_above(verdict.block, message) & NEVER_SAID:
                keep(verdict)
        return 0

    cdef bint is_quoted_table(self, Element* table, Element* message) except -1:
        """Older forums frame a quotation with a table, under a line such as "Quote:" or "pilot wrote:"."""
        if table.node.kind != BLOCK or holds(table.node, CODE_BLOCK) or not table.totals.size:
            return False
        if not table.node.element or not equals(tag_name(table.node.element), b"table"):
            return False
        cdef Verdict* first = verdict_at(self.verdicts, table.first_block)
        cdef Verdict* label = first.previous
        if label and label.block.number >= message.first_block and label.block.size < LABEL_SIZE:
            if label.block.signs.last in ":：":
                bar(label)
                return True
        return table.totals.size < message.totals.size and first.block.signs.last in ":：" and table.totals.blocks > 1

    cdef int cut_signature(self, Py_ssize_t first, Py_ssize_t end) except -1:
        """Older forums mark one only by a line of underscores above it."""
        cdef Py_ssize_t number, index
        cdef Block* block
        cdef bint is_cut = False
        for number in range(first, end):
            block = block_at(self.layout, number)
            if is_cut or (block.size and starts_signature(node_at(self.layout, block.first_node))):
                is_cut = True
                bar(verdict_at(self.verdicts, number))
            for index in range(block.first_node, block.end_node if not is_cut else 0):
                is_cut = drop_signature(node_at(self.layout, index), is_cut)
        return 0

    cdef list arrange(self):
        cdef Py_ssize_t index, end
        cdef Element* post
        cdef Element* message
        cdef list speakers = []
        cdef bint has_shape = self.find_message_shape()
        if not (has_shape or self.is_forum):
            return speakers
        for index in range(self.posts.count):
            post, message = self.post_at(index), self.keep_message(index) if has_shape else NULL
            end = post.end_block
            if index + 1 < self.posts.count:
                end = min(end, self.post_at(index + 1).first_block)
            self.cut_signature(message.first_block if message else post.first_block, end)
            speakers.append((post.number, end, speaker_of(self.verdicts, post.first_block, end, message, False)))
        if self.verdicts.forum_score < LIKELY_FORUM and len({name for _, _, name in speakers if name}) < 2:
            return []
        if not self.is_forum:
            return speakers if self.posts_with_text() > 1 else []
        return self.opening_post(self.post_at(0).first_block) + speakers

    cdef list opening_post(self, Py_ssize_t end):
        """One that is unlike its replies, or has none: the nearest element around its text that names a person."""
        cdef Element* message = self.first_paragraph(end)
        cdef Element* post
        cdef int _level
        if not message or not groups_above(block_at(self.layout, message.first_block), NULL) & POST:
            return []
        for _level in range(MAX_OPENING_LEVELS):
            post = message.wider
            if not post.parent or post.end_block > end:
                break
            if name := speaker_of(self.verdicts, post.first_block, post.end_block, message, True):
                if message.node.tag != TAG_P:
                    self.doubt(post.first_block, message.first_block)
                return [(post.number, post.end_block, name)]
            message = post
        return []

    cdef Element* first_paragraph(self, Py_ssize_t end) except? NULL:
        cdef Py_ssize_t number
        cdef Verdict* verdict
        for number in range(end):
            verdict = verdict_at(self.verdicts, number)
            if verdict.keep and verdict.block.size - verdict.block.link_size > OPENING_SIZE:
                if not verdict.block.heading_level and verdict.block != self.verdicts.headline:
                    return verdict.block.element
        return NULL

    cdef int posts_with_text(self) except -1:
        self.verdicts.add_up()
        return sum([self.verdicts.kept_size(self.post_at(index)) > 0 for index in range(self.posts.count)])


cdef inline unsigned int shape_of(Element* element) noexcept:
    """Its tag and first class, or without a class its whole path."""
    return element.signature if element.node.classes.size else element.path


cdef bint may_be_post(Element* element) noexcept:
    if element.node.kind in (TABLE, HEADING) or element.node.tag == TAG_P or element.groups & QUOTED:
        return False
    return element.totals.blocks > 1 and (element.totals.people or (element.totals.dates and element.groups & POST))


cdef inline bint is_wrapper(Family* family) noexcept:
    """One of them holds all the text, so they only share a layout class."""
    return family.best_member > ALL * family.worth


cdef bint is_better_post(Family* family, Family* best) noexcept:
    """Outer elements come first. An inner one is better only if it holds as much and parts it into more posts."""
    if best.best_member > NEARLY_ALL * best.worth and not is_wrapper(family) and family.named > 2:
        return family.worth > OVER_HALF * best.worth
    cdef bint is_finer = family.speaking > CLEARLY_MORE * best.speaking
    is_finer |= family.named > CLEARLY_MORE * best.members and family.speaking > best.speaking
    is_finer &= not family.dated <= best.dated == best.members  # those would be the columns of one post
    return family.worth > (AS_GOOD if is_finer else CLEARLY_BETTER) * best.worth


cdef bint is_unmarked_quote(Element* element) except -1:
    if element.node.kind != BLOCK or not element.groups & QUOTED:
        return False
    if holds(element.node, QUOTE) or element.parent.node.kind == QUOTE:
        return False
    return QUOTE_CLASS.search(decoded(element.node.classes)) is not None


cdef bint starts_signature(Node* node) noexcept:
    cdef Py_ssize_t index
    if node.kind != TEXT or node.chars < SIGNATURE_LINE_CHARS:
        return False
    for index in range(node.text.size):
        if node.text.data[index] > 32 and node.text.data[index] != b"_":
            return False
    return True


cdef bint drop_signature(Node* node, bint is_cut) noexcept:
    """Drops that line and all that follows it. Returns whether it has been met."""
    cdef Node* child = node.first if node.kind < BLOCK else NULL
    if is_cut or starts_signature(node):
        node.dropped = True
        return True
    while child:
        is_cut, child = drop_signature(child, is_cut), child.next
    return is_cut


cdef bint is_signature(Block* block, Element* message) except -1:
    cdef Element* element = block.element
    cdef int levels = 0
    while element and element != message and levels < SIGNATURE_LEVELS:
        if contains(element.node.classes, b"ig") and SIGNATURE.search(decoded(element.node.classes)):
            return True
        element, levels = element.parent, levels + 1
    return False


cdef int count_clear_mentions(Layout layout) except -1:
    """A class such as `name` or `fn` also marks the functions of a manual."""
    cdef Py_ssize_t index
    cdef int count = 0
    for index in range(layout.mentions.count):
        count += mention_at(layout, index).clues & ~NAMES_USER != 0
    return count


cdef int arrange_thread(Verdicts verdicts) except -1:
    """Notes for each post its element's number, the block at which its own text ends, and its speaker, if named."""
    if count_clear_mentions(verdicts.layout) < 2 and verdicts.forum_score <= SURELY_A_FORUM:
        return 0
    cdef Thread thread = Thread(verdicts)
    verdicts.add_up()
    if thread.find_posts():
        verdicts.posts = thread.arrange()
    elif verdicts.forum_score > SURELY_A_FORUM:
        verdicts.posts = thread.opening_post(verdicts.count)
    return 0
