import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccrawl_assets.text.masking import mask, mask_markdown

EMAIL = "email@example.com"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Write to a.b+c@mail.harbour.org.", f"Write to {EMAIL}."),
        ("[me@harbour.org](mailto:me@harbour.org?subject=x)", f"[{EMAIL}](mailto:{EMAIL})"),
        ("連絡はme@harbour.orgまで", f"連絡は{EMAIL}まで"),
        ("müller@bücher.de 请写信给ann@corp.org谢谢", f"{EMAIL} 请写信给{EMAIL}谢谢"),
        ("It`s here.\n\nAsk ann@corp.org\n\nIt`s there.", f"It`s here.\n\nAsk {EMAIL}\n\nIt`s there."),
        ("```\nAsk ann@corp.org", f"```\nAsk {EMAIL}"),
        ("Ask **ann**@corp.org, or ann@**corp**.org", f"Ask **{EMAIL}**, or {EMAIL}"),
        ("*Write to a*nn@corp.org or bo@**corp.org**", f"*Write to {EMAIL}* or **{EMAIL}**"),
        ("[ann](https://corp.org/u/7)@corp.org", EMAIL),
        ("'d’arcy.o'neil@corp.org' and ann\\_lee@corp.org", f"'{EMAIL}' and {EMAIL}"),
        ("ann\\@corp.org, bo@corp\\.org, cy@[corp.org](http://corp.org)", f"{EMAIL}, {EMAIL}, {EMAIL}"),
        ("_ann@corp.org_ bo@corp.org:Sales/Ads /cv/cy@corp.org.pdf", f"_{EMAIL}_ {EMAIL}:Sales/Ads /cv/{EMAIL}.pdf"),
        ('{"to": "x\\nann@corp.org"}', f'{{"to": "x\\n{EMAIL}"}}'),
        ("[w](mailto:a@corp.org?subject=(x))", f"[w](mailto:{EMAIL})"),
        ("_93.184.216.34_ ?q=ip%3D93.184.216.34", "_192.0.2.1_ ?q=ip%3D192.0.2.1"),
        ("2606:4700:4700::1111: refused", "2001:db8::1: refused"),
        ("Wait...ann@corp.org:secret", f"Wait...{EMAIL}:secret"),
        (
            "[go](https://a.example/?d=05%7C01%7Cann2%40corp.org%7Cf2)",
            f"[go](https://a.example/?d=05%7C01%7C{EMAIL}%7Cf2)",
        ),
        ("https://a.example/?u=%3Fto%253Dann%2540corp%2Eorg&x=1", f"https://a.example/?u=%3Fto%253D{EMAIL}&x=1"),
        ("https://a.example/users/ann@corp.org/edit", f"https://a.example/users/{EMAIL}/edit"),
        ("To ann.lee (at) corp (dot) org.", f"To {EMAIL}."),
        ("To ann[dot]lee[AT]corp.org", f"To {EMAIL}"),
        ("To ann\\[at\\]corp\\[dot\\]org", f"To {EMAIL}"),
        ("To ann AT corp DOT org or ann at corp [dot] org", f"To {EMAIL} or {EMAIL}"),
        ("ann＠corp．org ann&#64;corp.org ann\u200b@corp.org", f"{EMAIL} {EMAIL} {EMAIL}"),
        ("From 93.184.216.34:80 or 2606:2800:220:1::1.", "From 192.0.2.1:80 or 2001:db8::1."),
        ("IP:1.2.3.4, version: 8.8.8.8", "IP:192.0.2.1, version: 8.8.8.8"),
        ("Set the DNS to 1.1.1.1 and 1.0.0.1", "Set the DNS to 192.0.2.1 and 192.0.2.1"),
        ("[a](http://5.1.2.3/x) 5.1.2.0/24", "[a](http://192.0.2.1/x) 192.0.2.1/24"),
        ("- ```sh\n  ping 8.8.8.8\n\n  ```\n\n8.8.8.8", "- ```sh\n  ping 8.8.8.8\n\n  ```\n\n192.0.2.1"),
    ],
)
def test_an_address_is_masked_whole(text, masked):
    assert mask_markdown(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "10.0.0.1, 127.0.0.1, 999.1.1.1, 1.2.3.4.5, version 4.2.1.9, 2026:12:30",
        "`me@harbour.org`\n\n```\nping 93.184.216.34\n```",
        "Firmware 2.1.0.14 for Chrome/120.0.0.0, laut Abschnitt 3.2.1.4; EC 3.4.21.105, and 2.5.4.3",
        "logo@2x.png getty@tty1.service chart@latest.js react@18.2.0 https://medium.example/@ann.lee",
        "Clone hg@code.example.org:team/tool or rsync ann@files.example.org:/srv or sftp://ann@files.example.org",
        "1.234.100.200 Euro for Chrome 120.0.60.109, cdn.example/a@1.0.0-beta.rc/x and hero@2x.heic",
        "Look at the dot com years. MEET AT NOON.THEN GO. Tickets @ harbour.org [share](mailto:?subject=Tides)",
    ],
)
def test_what_only_looks_like_one_stays(text):
    assert mask_markdown(text) == text


@given(st.lists(st.sampled_from([*"@.*~`[]()\\ \na1:%", "[at]", "%40", "b.org", "8.8.", "mailto:"]), max_size=30))
def test_an_address_amid_anything_goes(pieces):
    soup = "".join(pieces)
    assert "quillan" not in mask(f"{soup} quillan@corp.org {soup}")


@pytest.mark.parametrize("piece", ["](", "```\na\n~~~\n", "a@", "a.", "[at]", "1.", "`a``", "](mailto:", "*a@a*."])
def test_a_long_run_of_one_piece_is_read_to_its_end(piece):
    assert mask_markdown(f"{piece * 100_000}\n\n ann@corp.org").endswith(EMAIL)
