"""The words that sift knows by name, in markup."""

# Tag names and class words that hint at an element's role. The model learns what each group is worth.
GROUPS = {
    "navigation": "nav navigation navbar menu menubar submenu mainmenu topnav navi megamenu dropdown",
    "footer": "footer foot contentinfo colophon copyright bottom",
    "header": "header masthead banner topbar top head",
    "sidebar": "aside sidebar complementary rail side secondary",
    "widget": "widget widgets module",
    "main": "main primary maincontent",
    "article": "article story entry blog news hentry",
    "body": "body articlebody text prose markdown richtext rich rte wysiwyg editor copy",
    "content": "content contents inhalt",
    "post": "post posts message messages reply replies answer postbit topic thread question",
    "comment": "comment comments commentlist respond disqus discussion kommentare",
    "review": "review reviews rating ratings testimonial testimonials",
    "related": "related recommended recommendations recommend similar more popular recent latest trending upsell also",
    "social": "share sharing social follow facebook twitter sharedaddy",
    "promotion": "ad ads advert advertisement promo sponsor sponsored cta newsletter subscribe signup subscription",
    "overlay": "cookie cookies consent gdpr modal popup dialog overlay drawer offcanvas tooltip",
    "trail": "breadcrumb breadcrumbs crumbs pagination pager prev previous next skip",
    "byline": "author byline bio user username profile avatar poster date time timestamp published meta",
    "taxonomy": "tags tag category categories cat topics",
    "form": "form search login input field filter filters facet facets sort cart fieldset label",
    "button": "button btn actions toolbar controls",
    "product": "product products price sku item",
    "description": "description details detail summary specs specifications features overview intro lead excerpt",
    "card": "card cards teaser tile grid carousel slider slide swiper listing results",
    "figure": "figure figcaption caption credit image photo gallery media video",
    "hidden": "hidden hide none sr invisible visually visuallyhidden reader editsection mobile print",
    "contents": "toc tableofcontents",
    "folded": "faq faqs accordion tab tabs tabpanel panel collapse",
    "quote": "blockquote quote signature",
    "title": "title heading headline hero",
    "list": "ul ol dl",
    "table": "table",
}
CLUTTER_GROUPS = "navigation social promotion related byline button overlay form hidden"
# The tags and roles by which a page marks its parts. Unlike class words, they mean the same on every site.
LANDMARKS = {
    "main": "main",
    "article": "article",
    "navigation": "nav navigation",
    "aside": "aside complementary",
    "footer": "footer contentinfo",
    "header": "header banner",
    "form": "form search",
    "dialog": "dialog alertdialog alert",
    "quotation": "blockquote",
}
# Whole classes that put an element out of sight on nearly every site that uses them.
OFF_SCREEN = frozenset(
    "sr-only visually-hidden visuallyhidden screen-reader-text u-visually-hidden mw-editsection a-offscreen".split()  # noqa: SIM905
)
# Words in a class or an id that mark a person's name or a date, and words in the address of a person's page.
AUTHOR_WORDS = (
    "author authors commentposter commentauthor authorname authorlink authorinfo byline bylines writer creator "
    "contributor autor autore auteur username usernames bigusername postauthor poster postername nick nickname "
    "hnuser authi screenname displayname"
)
USER_WORDS = "user userinfo userlink member profile postprofile name fn by"
DATE_WORDS = (
    "date dates time datetime timestamp published pubdate pubtime publishdate datepublished posted dateline datum"
)
PROFILE_WORDS = (
    "u user users member members memberlist profile profiles profil people author authors autor uid showuser usercard "
    "membre membres mitglied mitglieder benutzer utilisateur usuario usuarios perfil utente"
)
