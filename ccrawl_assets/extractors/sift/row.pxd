# The features of one block. The weights hold a hash of these names, so a change here means training again.
# A share is of the block's own size unless its name says otherwise; "kin" are the blocks with the same path of tags.

from .words cimport GROUP_COUNT

cdef enum:
    FEATURE_COUNT = 216
    LEVELS = 4  # of wider and wider ancestors
    PAGE_KINDS = 4  # that the lexicon tells apart: see `training/fit.py`
    PAGE_GROUPS = 6
    LANDMARK_COUNT = 9
    FAR = 1000


cdef struct Own:
    float size, share_of_page, link_share, links, strong_share, control_share, images, breaks
    float stop_share, comma_share, digit_share, capital_share, ending, title_likeness
    float heading_level, is_paragraph, is_item, is_table, is_code_or_formula
    float text_score, opening_score, currency_signs, follows_picture, copies
    float kin_blocks, kin_share_of_page, kin_share_of_plain_text, kin_mean_size, kin_link_share, kin_text_score
    float inner_link_share, is_term, follows_colon, people, dates
    float clutter_score, clutter_opening, clutter_peak  # of all its words, the first few, and the worst stretch
    float cohesion, words_before_colon, separators, absolute_link_share, code_share, small_share


# How a block's words compare with the page's title, its title for social media, and its site's name.
cdef struct Naming:
    float title_cover, starts_title, ends_title, shared_likeness, shared_cover, site_likeness, site_cover, home_links
    float main_headings_before, main_headings


cdef struct Ancestor:
    float share_of_page, share_of_prose, link_share, mean_size, blocks
    float images_per_block, headings_per_block, controls_per_block, name_score
    float linked_headings_per_block, people_per_block


cdef struct Ancestry:
    float depth, name_score, own_name_score, lowest_name_score
    float coverage[GROUP_COUNT]  # the page's share under the nearest element of each group, or -1
    float landmarks[LANDMARK_COUNT]
    float blocks_before, blocks_after  # in the nearest element that holds other text too
    float size_around_email_field, size_around_control  # of the nearest element that holds one, or -1
    Ancestor wider[LEVELS]
    # Of the nearest ancestor that has like siblings
    float repeats, repeat_rank, repeat_share_of_page, repeat_link_share, repeats_share_of_page
    float repeat_blocks, repeat_linked_headings, repeat_people, repeat_dates


# How far up the tree a block is from a landmark, and how much the two then share.
cdef struct Relation:
    float steps, share_of_page, share_of_prose, blocks_away


cdef struct Neighbour:
    float size, link_share, text_score, likeness


cdef struct Place:
    float since_heading, heading_score, heading_level, heading_link_share
    float share_before, prose_before, since_prose, is_repeat
    float prose_since_headline, linked_headings_since_headline, people_since_headline


cdef struct WholePage:
    float kind_scores[PAGE_KINDS]
    float group_shares[PAGE_GROUPS]
    float prices, size, prose_size, link_share, densest_share_of_prose, densest_prose_size, main_share


cdef struct Description:
    float pairs, pair_share, declared_kind, most_pairs
    Relation to_most_described


cdef struct Row:
    Own own
    Naming naming
    Ancestry ancestry
    Relation to_headline, to_densest
    Neighbour neighbours[4]  # two before and two after
    Place place
    WholePage page
    Description description
