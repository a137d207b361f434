import pytest

from ccrawl_assets_tests.extractors.reading import raw, rendered


def grid(html):
    return [[" ".join(cell.itertext()) for cell in row] for row in rendered(raw(html)).iter("tr")]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (
            "<tr><th>a<th>b<th>c<tr><td rowspan=2>1<td colspan=2>2<tr><td>3<td>4",
            [["a", "b", "c"], ["1", "2", ""], ["", "3", "4"]],
        ),
        ("<tr><td>1<td>2<tr><td>3<td>4<td>5", [["", "", ""], ["1", "2", ""], ["3", "4", "5"]]),
        ("<tr><td><b>a</b><td><b>b</b><tr><td>1<td>2", [["a", "b"], ["1", "2"]]),
        (
            "<tfoot><tr><td>5<td>6</tfoot><thead><tr><td>a<td>b</thead><tr><td>1<td>2",
            [["a", "b"], ["1", "2"], ["5", "6"]],
        ),
        ("<tr><th>a<th>b<tr><td>x\\|y<td><code>p|q</code>", [["a", "b"], ["x\\|y", "p|q"]]),
        ("<tr><th>a<th>b<tr><td><p>1</p><ul><li>2<li>3</ul><td><pre>x\ny</pre>", [["a", "b"], ["1 2 3", "x y"]]),
        ("<tr><th colspan=999999999>a<th>b<tr><td colspan=1000 rowspan=0>1<td>2", [["a", "b"], ["1", "2"]]),
        ("<tr><th>a<th>b<tr><td><svg aria-label=No></svg><td><i class='fa fa-check'></i>", [["a", "b"], ["No", "✓"]]),
        (
            "<tr><th>a<th>b<tr><td>x<td><table><tr><td>1<td>2<tr><td>3<td>4</table><tr><td>y<td>5",
            [["a", "b"], ["x", "1 · 2 3 · 4"], ["y", "5"]],
        ),
        ("<tr><th>k<td>v<tr><th>l<td>w", [["", ""], ["k", "v"], ["l", "w"]]),
    ],
)
def test_data_tables(rows, expected):
    assert grid(f"<table>{rows}</table>") == expected


def test_a_table_made_of_roles():
    head = "<div role=row><span role=columnheader>Name</span><span role=columnheader>Age</span></div>"
    body = "<div role=rowgroup><div role=row><span role=cell>Ann</span><span role=cell>31</span></div></div>"
    assert grid(f"<div role=table>{head}{body}</div>") == [["Name", "Age"], ["Ann", "31"]]
    assert raw(f"<div role=table>{head}Note{body}</div>").split() == ["Name", "Age", "Note", "Ann", "31"]


def test_a_caption_stands_above_its_table():
    assert raw("<table><caption>Fares</caption><tr><th>a<th>b</table>") == "Fares\n\n| a | b |\n| --- | --- |"


@pytest.mark.parametrize(
    "html",
    [
        "<table><tr><td>a<td>b</table>",
        "<table><tr><td>a<tr><td>b</table>",
        "<table role=presentation><tr><td>a<td>b<tr><td>c<td>d</table>",
        f"<table><tr><td>a<td>b<tr><td>menu<td>{'<p>Long text. ' * 80}</table>",
    ],
)
def test_layout_tables_become_prose(html):
    assert "|" not in raw(html)


def test_a_data_table_inside_a_layout_table_survives():
    assert grid("<table><tr><td>x<td><table><tr><th>a<th>b<tr><td>1<td>2</table><tr><td>y<td>z</table>") == [
        ["a", "b"],
        ["1", "2"],
    ]


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<ol start=9><li>a<ul><li>b</ul><li>c<ul><li>d</ul></ol>", "9. a\n   - b\n10. c\n    - d"),
        ("<ul><li>a</li><ol><li>b</ol><li>c</ul>", "- a\n  1. b\n- c"),
        ("<ul><li>a<ol start=3><li>b</ol></ul>", "- a\n\n  3. b"),
        ("<ul><div><li>a</li></div><li></li><li>b</ul>", "- a\n- b"),
        ("<ol><li>a</ol><ol start=7><li>b</ol>", "1. a\n\n7) b"),
        ("<ol reversed><li>a<li>b</ol>", "2. a\n1. b"),
        ("<li>a</li><p>b</p>", "- a\n\nb"),
        ("<ul><li><p>a<p>b<blockquote>c</blockquote></ul>", "- a\n\n  b\n\n  > c"),
        ("<ul><li><input type=checkbox checked> a</ul>", "- [x] a"),
        ("<blockquote>a<blockquote>b</blockquote>c</blockquote>", "> a\n>\n> > b\n>\n> c"),
        ("<dl><dt>Knot<dd>A speed<dd>A tie</dl>", "**Knot**\n\nA speed\n\nA tie"),
        ("<hr>a<hr><hr>b<hr>", "a\n\n---\n\nb"),
    ],
)
def test_lists_and_quotes(html, markdown):
    assert raw(html) == markdown
