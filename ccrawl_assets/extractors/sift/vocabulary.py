"""The words that sift knows by name, in markup and in text."""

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
# How a line says that it leads to another story.
ELSEWHERE = (
    "read (?:more|also|next|on)|also (?:read|see)|related(?: \\w+)?|more (?:from .*|on .*|stories|news)|more(?=:)|"
    "don.t miss|recommended(?: \\w+)?|you (?:may|might) (?:also )?(?:like|enjoy)|trending|up next|"
    "most (?:read|popular)|must.read|"
    "lesen sie (?:auch|dazu|mehr)|auch interessant|mehr (?:zum thema|dazu)|weiterlesen|ähnliche \\w+|"
    "(?:à )?(?:lire|voir) (?:aussi|également)|sur le même sujet|(?:lee|lea|leer|ver) (?:también|más)|"
    "te puede interesar|leggi anche|leia (?:também|mais)|veja também|lees ook|läs (?:också|mer)|les også|læs også|"
    "(?:czytaj|zobacz) (?:też|także|również|więcej)|читайте (?:также|також)|по теме|"
    "das könnte .* interessieren|διαβάστε (?:επίσης|ακόμα|ακόμη)|baca juga|xem thêm|ilgili haber\\w*|اقرأ أيض\\w*|"
    "相关(?:阅读|新闻|文章|推荐|链接)|推荐阅读|最?[热熱][门門]新[闻聞]|延伸[阅閱][读讀]|関連記事|관련 ?기사"
)
# The label of the place where a script puts one.
ADVERTISEMENT = (
    "advert(?:isement)?s?|(?:story|article) continues (?:below|after)(?: \\w+){0,2}|scroll to continue.*|"
    "anzeige|werbung|publicité|publicidade?|pubblicità|advertentie|annonse?|reklama|реклама|"
    "广告|廣告|広告|スポンサーリンク|광고"
)
