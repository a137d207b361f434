"""A shop whose product pages move rows about, leave some out and have lists of any length."""

import json
import random

from ccrawl_assets_tests.samples import page

SCHEMA = {
    "type": "object",
    "properties": {
        "name": {"type": "string"},
        "price": {"type": "number"},
        "material": {"type": "string"},
        "colours": {"type": "array", "items": {"type": "string"}},
        "image": {"type": "string"},
        "sku": {"type": "string"},
    },
}
COLOURS = ["Red", "Tan", "Navy", "Sea green", "White"]


def product(number, site="shop.example"):
    """A page and its values."""
    chance = random.Random(number)
    values = {
        "name": f"{chance.choice(['Deck', 'Cabin', 'Anchor'])} lamp {number}",
        "price": chance.randrange(100, 300_000) / 100,
        "material": None if number % 5 == 4 else chance.choice(["Brass", "Copper", "Steel", "Tin plate"]),
        "colours": chance.sample(COLOURS, 1 + number % 3),
        "image": f"/img/{chance.randrange(999)}.jpg",
        "sku": f"K-{chance.randrange(9999)}",
    }
    rows = [
        ("Weight", f"{chance.randrange(9)} kg"),
        ("Finish", chance.choice(["Matt", "Gloss"])),
        ("Material", values["material"]),
    ]
    chance.shuffle(rows)
    content = (
        f"<nav><a href='/'>Home</a></nav>{'<div>Sale</div>' * (number % 2)}<div class=main><h1>{values['name']}</h1>"
        f"<img class=photo src='{values['image']}'><p>Price: <b>${values['price']:,.2f}</b>"
        f"</p><p>Item {values['sku']} (in stock)</p>"
        f"<table>{''.join(f'<tr><th>{label}</th><td>{value}</td></tr>' for label, value in rows if value)}</table>"
        f"<h2>Colours</h2><ul>{''.join(f'<li>{colour}</li>' for colour in values['colours'])}</ul>"
        "<h2>Delivery</h2><ul><li>By post</li></ul></div>"
    )
    declared = (
        f"<script type='application/ld+json'>{json.dumps({'@graph': [{'sku': values['sku']}]})}</script>"
        if site != "shop.example"
        else ""
    )
    return page(f"https://{site}/p/{number}", content, declared), values


def article(number, site="shop.example"):
    return page(
        f"https://{site}/news/{number}",
        (
            f"<article class=story><header><h1>News {number}</h1></header>"
            f"{'<p>Text' * number}<footer>End</footer></article>"
        ),
    )
