"""Rules that drop what reads like content and is not: notices, readers' comments, teasers and second copies."""

from ccrawl_assets.extractors.html.dom cimport attribute
from ccrawl_assets.extractors.html.node cimport *
from ccrawl_assets.extractors.html.tags cimport *
from ccrawl_assets.extractors.native.memory cimport Array, item
from ccrawl_assets.extractors.native.text cimport *

from .layout cimport *
from .verdicts cimport *
from .words cimport group_bits

import re

from ccrawl_assets.extractors.sift.vocabulary import ADVERTISEMENT, ELSEWHERE

cdef enum:
    NOTICE_SIZE = 700
    ARTICLE_SIZE = 350  # of prose, beside which the rest is not the page's content
    LONG_ARTICLE_SIZE = 900
    COPY_SIZE = 70
    SCRAP_SIZE = 300

cdef unsigned int OVERLAY = group_bits("overlay"), PROMOTION = group_bits("promotion"), COMMENT = group_bits("comment")
cdef unsigned int RELATED = group_bits("related"), ACTIONS = group_bits("button social")
cdef unsigned int FOOTER = group_bits("footer"), FRAME = group_bits("navigation footer header overlay")
cdef float CLEARLY_LIKELIER = 0.1
# The patterns read lowered text, which is several times as fast as ignoring case.
COOKIE_NOTICE = re.compile(
    r"cookies?[-_]*(?:notice|notif|banner|bar|law|panel|pop|modal|message|info|dialog|box|wall|disclaim|hinweis)"
    r"|consent|gdpr|(?:^|\s)cookies?(?:\s|$)"
)
SIGN_UP = re.compile(r"subscri(?:be|ption)|newsletter|sign-?up|paywall")
EMBED_NOTICE = re.compile(
    r"(?:external|third.party|embedded) content|content (?:provided|hosted) (?:by|on)|externe[nr]? inhalt|"
    r"dritt(?:plattform|anbieter)|contenus? (?:externe|tiers)|contenido (?:externo|de terceros)"
)
BLOG_COMMENTS = re.compile(r"(?:^|\s)(?:comment-?list|comments-area|comment\s.*depth-1)(?:\s|$)")
POINTS_ELSEWHERE = re.compile(rf"\W{{0,4}}(?:{ELSEWHERE})\s*(?:[:：|»›>→–—-]|$)")
ANNOUNCES_OTHER_STORIES = re.compile(rf"\W*(?:{ELSEWHERE})\W*")
STANDS_FOR_SCRIPT = re.compile(rf"\W*(?:{ADVERTISEMENT}|this \w+ requires javascript)\W*")
NAMES_OTHER_STORIES = re.compile(rf"(?:^\W{{0,4}}|\s)(?:{ELSEWHERE})\W*$")


cdef str names_of(Element* element):
    return f"{decoded(element.node.classes)} {decoded(attribute(element.node.element, b'id'))}".lower()


cdef bint is_beside_the_text(Verdicts verdicts, Element* element) except -1:
    """A page may also be about cookies, or a newsletter."""
    if verdicts.headline and encloses(element, verdicts.headline.element):
        return False
    return verdicts.layout.page.prose_size > element.totals.prose_size


cdef int bar_notices(Verdicts verdicts) except -1:
    """Cookie notices, and boxes that ask for a subscription or for leave to load a video."""
    cdef Py_ssize_t index, end = 0
    cdef Element* element
    cdef bint is_notice
    verdicts.add_up()
    for index in range(1, verdicts.layout.elements.count):
        element = element_at(verdicts.layout, index)
        if element.first_block < end or not element.totals.prose_size and not element.totals.headings:
            continue
        is_notice = element.groups & OVERLAY and has_control(element) and COOKIE_NOTICE.search(names_of(element))
        if element.totals.size <= NOTICE_SIZE and 2 * element.totals.prose_size < verdicts.layout.page.prose_size:
            is_notice |= holds(element.node, EMAIL_FIELD)
            if element.groups & PROMOTION and has_control(element) and element.node.tag != TAG_P:
                is_notice |= SIGN_UP.search(names_of(element)) is not None
            elif element.totals.blocks > 1 and verdicts.mass(element) > 0.1 * element.totals.size:
                is_notice |= stands_for_embed(verdicts.layout, element)
        if is_notice and is_beside_the_text(verdicts, element):
            verdicts.bar(element)
            end = element.end_block
    return 0


cdef bint stands_for_embed(Layout layout, Element* element) except -1:
    if not (holds(element.node, CONTROL) or holds(element.node, CHECKBOX)):
        return False
    cdef str text = layout.tree.plain_text(element.node).lower()
    return ("conten" in text or "inhalt" in text or "dritt" in text) and EMBED_NOTICE.search(text) is not None


cdef inline bint has_control(Element* element) noexcept:
    return holds(element.node, CONTROL) or holds(element.node, LINK) or holds(element.node, EMAIL_FIELD)


cdef int bar_comments(Verdicts verdicts) except -1:
    """By their text they look like a forum's posts. They are comments where an article stands before them."""
    cdef Py_ssize_t index, number = 0, end = 0, prose = 0, paragraphs = 0
    cdef Element* element
    cdef Verdict* verdict
    for index in range(1, verdicts.layout.elements.count):
        element = element_at(verdicts.layout, index)
        if not element.groups & COMMENT or element.first_block < end or element.totals.blocks < 2:
            continue
        if not is_beside_the_text(verdicts, element) or 10 * element.totals.size > 9 * verdicts.layout.page.size:
            continue
        for number in range(end, element.first_block):
            verdict = verdict_at(verdicts, number)
            if verdict.score > 0.5 and verdict.block.size - verdict.block.link_size >= 80:
                prose, paragraphs = prose + verdict.block.size, paragraphs + 1
        end = element.first_block
        if is_article(verdicts, prose, paragraphs):
            if (element.repeats > 1 and element.node.classes.size) or element.totals.people + element.totals.dates > 1:
                verdicts.bar(element)
                end = element.end_block
        elif prose and BLOG_COMMENTS.search(decoded(element.node.classes)):
            verdicts.bar(element)
            end = element.end_block
    return 0


cdef bint is_article(Verdicts verdicts, Py_ssize_t prose, int paragraphs) noexcept:
    """And not the question that opens a thread, which is short or stands among a forum's class words."""
    if prose < ARTICLE_SIZE or paragraphs < 2:
        return False
    is_long = paragraphs > 3 and prose > LONG_ARTICLE_SIZE
    return verdicts.forum_score < (LIKELY_FORUM if is_long else UNLIKELY_FORUM)


cdef int bar_teasers(Verdicts verdicts) except -1:
    """Links to other stories: a line between two paragraphs, or headlines with openings after the text."""
    cdef Py_ssize_t index
    cdef Verdict* verdict
    cdef Element* element
    cdef Element* announced = NULL  # the parent whose teasers a heading has announced
    verdicts.add_up()
    for index in range(verdicts.count):
        verdict = verdict_at(verdicts, index)
        if verdict.block.size and is_action_bar(verdict.block):
            bar(verdict)
        elif verdict.score > 0.05 and verdict.block.size < 60 and not verdict.block.link_size:
            bar_label(verdicts, verdict)
        elif verdict.score > 0.05 and verdict.block.link_size and verdict.block.size < 250:
            if 2 * verdict.block.link_size > verdict.block.size and advertises(verdicts.layout, verdict.block):
                bar(verdict)
    for index in range(1, verdicts.layout.elements.count):
        element = element_at(verdicts.layout, index)
        if not (is_teaser_shaped(element) and verdicts.kept_size(element)):
            continue
        verdict = verdict_at(verdicts, element.first_block)
        if verdict.kept_size < ARTICLE_SIZE + element.rank * element.totals.size * 2:
            continue  # the teasers are what this page is for
        if kept_after(verdicts, element.parent) > ARTICLE_SIZE:
            continue
        if not element.rank and verdict.previous and verdict.previous.block.size < 60:
            if NAMES_OTHER_STORIES.search(verdicts.layout.text_of(verdict.previous.block).lower()):
                announced = element.parent
                bar(verdict.previous)
        is_named = (element.groups | element.parent.groups) & RELATED
        if announced == element.parent or is_named or is_cut_off(verdicts, element):
            verdicts.bar(element)
    return 0


cdef int bar_label(Verdicts verdicts, Verdict* label) except -1:
    """The label of an advertisement, or a closing one such as "Read next" with the links under it."""
    cdef str text = verdicts.layout.text_of(label.block).lower()
    cdef Verdict* link = label.following
    if STANDS_FOR_SCRIPT.fullmatch(text) and label.block.element.node.kind not in (ITEM, TERM):
        bar(label)
    elif is_link(link) and follows_the_text(verdicts, label) and ANNOUNCES_OTHER_STORIES.fullmatch(text):
        bar(label)
        while is_link(link) and link.block.kin == label.following.block.kin:
            bar(link)
            link = link.following
    return 0


cdef inline bint is_link(Verdict* verdict) noexcept:
    return verdict != NULL and 10 * (verdict.block.link_size - verdict.block.inner_link_size) > 8 * verdict.block.size


cdef bint follows_the_text(Verdicts verdicts, Verdict* verdict) except -1:
    cdef int after = verdict_at(verdicts, verdicts.count).kept_size - verdict.kept_size
    return after < ARTICLE_SIZE < verdict.kept_size


cdef int kept_after(Verdicts verdicts, Element* element) except -1:
    return verdict_at(verdicts, verdicts.count).kept_size - verdict_at(verdicts, element.end_block).kept_size


cdef bint advertises(Layout layout, Block* block) except -1:
    cdef str text = layout.text_of(block).lower()
    return bool(POINTS_ELSEWHERE.match(text) or (not block.link_size and NAMES_OTHER_STORIES.search(text)))


cdef bint is_action_bar(Block* block) noexcept:
    """Reply, Quote, Share: too short to matter to the model, but a reader sees them under every post."""
    if block.link_size + block.control_size < block.size or block.size > 30 or block.heading_level:
        return False
    return block.element.groups & ACTIONS != 0


cdef bint is_teaser_shaped(Element* element) noexcept:
    cdef Totals* totals = &element.totals
    return element.repeats > 1 and totals.link_size > 10 and 1 < totals.blocks <= 6 and totals.size <= TEASER_SIZE


cdef bint is_cut_off(Verdicts verdicts, Element* element) except -1:
    cdef Py_ssize_t number
    cdef Block* block
    for number in range(element.first_block, element.end_block if element.totals.linked_headings else 0):
        block = block_at(verdicts.layout, number)
        if block.size > 40 and block.element.node.kind != CODE_BLOCK:
            if verdicts.layout.text_of(block).endswith(("…", "...", "…]", "...]")):
                return True
    return False


cdef int drop_copies(Verdicts verdicts) except -1:
    """Of a paragraph that stands twice, for small screens or as a pull quote, keeps the likelier."""
    cdef Array likeliest = verdicts.arena.zeroed(verdicts.layout.texts.count, sizeof(Verdict*))
    cdef Py_ssize_t number
    cdef Verdict* verdict
    cdef Verdict** best
    for number in range(verdicts.count):
        verdict = verdict_at(verdicts, number)
        if not verdict.keep or verdict.block.size < COPY_SIZE or verdict.block.element.node.kind != BLOCK:
            continue
        best = <Verdict**>item(&likeliest, verdict.block.wording)
        if not best[0] or is_refrain(best[0], verdict):
            best[0] = verdict
        # A wording takes in only a block's first words, and all digits alike.
        elif verdicts.layout.text_of(verdict.block) != verdicts.layout.text_of(best[0].block):
            continue
        elif verdict.score > best[0].score + CLEARLY_LIKELIER:
            best[0].keep = False
            best[0] = verdict
        else:
            verdict.keep = False
    return 0


cdef bint is_refrain(Verdict* first, Verdict* again) noexcept:
    """An author repeats a text in the same markup and the same container, with something else between."""
    if first.block.kin != again.block.kin or first.following == again:
        return False
    return container_of(first.block) == container_of(again.block) or first.block.element.node.kind == QUOTE


cdef bint has_content(Verdicts verdicts) except -1:
    """False where all that is kept is a scrap of the site's frame, as on a page that a script draws."""
    cdef Py_ssize_t number
    cdef Verdict* verdict
    verdicts.add_up()
    if verdict_at(verdicts, verdicts.count).kept_size > SCRAP_SIZE:
        return True
    for number in range(verdicts.count):
        verdict = verdict_at(verdicts, number)
        if verdict.keep and verdict.block == verdicts.headline and not verdict.block.link_size:
            return True
        if verdict.keep and verdict.block.size > verdict.block.link_size and not is_in_frame(verdict):
            return True
    return False


cdef bint is_in_frame(Verdict* verdict) noexcept:
    """A sure model overrules a class word, but not a <nav>, a <footer>, or a line of links that is named as one."""
    cdef Element* element = verdict.block.element
    while element.parent and element.node.tag != TAG_FOOTER and element.node.tag != TAG_NAV:
        element = element.parent
    if element.parent or (verdict.block.links and groups_above(verdict.block, NULL) & FOOTER):
        return True
    return verdict.score <= 0.8 and groups_above(verdict.block, NULL) & FRAME != 0
