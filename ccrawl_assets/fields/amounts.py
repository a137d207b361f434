"""Numbers as shops write them. It needs only the standard library, because it is part of an exported scraper."""

import math
import re

# Where these are the money, a dot before three digits groups thousands.
COMMA_CURRENCIES = (
    r"€|₫|₺|₽|R\$|EUR|kr|SEK|NOK|DKK|ISK|zł|PLN|Kč|CZK|Ft|HUF|lei|RON|BRL|Rp|IDR|đ|VND|TL|TRY|CLP|COP|ARS"
)
OTHER_CURRENCIES = "USD|GBP|CHF|S?Fr|CAD|AUD|NZD|MXN|JPY|CNY|RMB|KRW|INR|Rs|AED|SAR|ZAR|SGD|HKD|RUB|руб|грн"
CURRENCY = rf"(?:[$€£¥₹₩₽₺₫₪฿₱₴₦円元원]|(?<![^\W\d])(?:{COMMA_CURRENCIES}|{OTHER_CURRENCIES})(?![^\W\d]))"
COMMA_PRICE = re.compile(
    rf"(?<![^\W\d])(?:{COMMA_CURRENCIES})\.? ?#|#(?: ?(?:{COMMA_CURRENCIES})(?![^\W\d])|[,:][-–—])"
)
PRICE = re.compile(rf"{CURRENCY}\.? ?#|# ?{CURRENCY}")
NUMBER = re.compile(
    r"(?P<digits>\d{1,3}(?:[ ']\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<!\w)\.\d+)"
    r"(?P<power>[eE][-+]\d{1,3}\b)?"
)
MINUS = re.compile(rf"(?:(?<!\w)[-−]|^–)(?:{CURRENCY}\.? ?)?$")
RANGE_END = re.compile(r"^ ?[-–—] ?\d[\d.,']*")  # the currency after it holds for both ends
CENTS = re.compile(r" ?€(?: (?=\d\d$))?(\d\d)(?![\d%]|[.,]\d| ?[%€])| ?([⁰¹²³⁴-⁹]{2})(?!\w)")  # 84€50, $84⁵⁰
PLAIN_MARKS = str.maketrans("’‘ʼ´`，．－٬٫\xa0\u202f\u2009￥＄", "''''',.-'.   ¥$")
RAISED_DIGITS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
MYRIADS = {"万": 1e4, "萬": 1e4, "만": 1e4, "億": 1e8, "亿": 1e8, "억": 1e8}
THOUSANDS = ("千", "천")
MYRIAD_PART = re.compile(rf" ?(\d[\d,]*(?:\.\d+)?)([{''.join(THOUSANDS)}]?)([{''.join(MYRIADS)}]?)")
SCALES = {"k": 1e3, "m": 1e6, "million": 1e6, "mio": 1e6, "mln": 1e6, "bn": 1e9, "billion": 1e9, "mrd": 1e9}
SCALES |= {"lakh": 1e5, "crore": 1e7, "cr": 1e7}
SCALE = re.compile(rf"(?:([km])| ?({'|'.join(name for name in SCALES if name[1:])})s?)\b\.?", re.I)
CONTEXT_CHARS = 12


def number_in(text: str, decimal_mark: str = "") -> float | None:
    """The first number. `decimal_mark` settles what the text cannot: one mark before three digits."""
    text = text.translate(PLAIN_MARKS)
    found = NUMBER.search(text)
    if not found:
        return None
    before, after = text[max(0, found.start("digits") - CONTEXT_CHARS) : found.start("digits")], text[found.end() :]
    scale = SCALE.match(after)
    context = f"{before}#{RANGE_END.sub('', after[scale.end() if scale else 0 :])[:CONTEXT_CHARS]}"
    if not (decimal_mark or scale) and COMMA_PRICE.search(context) and "," not in found["digits"]:
        decimal_mark = ","
    number, is_price = _value(found["digits"], decimal_mark), PRICE.search(context)
    if found["power"]:
        number = float(f"{number:.17f}{found['power']}")
    elif after[:1] in (*MYRIADS, *THOUSANDS):
        number = _in_myriads(text, found.start("digits")) or number
    elif is_price and scale:
        number = round(number * SCALES[(scale[1] or scale[2]).lower()], 6)
    elif (cents := CENTS.match(after)) and is_price and number.is_integer():
        number = float(f"{number:.0f}.{(cents[1] or cents[2]).translate(RAISED_DIGITS)}")
    return (-number if MINUS.search(before) else number) if math.isfinite(number) else None


def _value(digits: str, decimal_mark: str) -> float:
    """The last mark is the decimal one, unless it repeats or stands alone before three digits."""
    at = max(digits.rfind(","), digits.rfind("."))
    whole, mark, fraction = digits[: max(at, 0)], digits[at], digits[at + 1 :]
    is_open = len(fraction) == 3 and whole.isdecimal() and bool(whole.strip("0"))
    groups = mark != decimal_mark if mark == "," else decimal_mark == "," and len(whole) <= 3
    if at < 0 or mark in whole or (is_open and groups):
        return float(re.sub(r"\D", "", digits))
    return float(re.sub(r"\D", "", whole) + "." + fraction)


def _in_myriads(text: str, at: int) -> float:
    """As in 1万2,800円 or 3만 5천원."""
    total = below = 0.0
    while part := MYRIAD_PART.match(text, at):
        below += float(part[1].replace(",", "")) * (1000 if part[2] else 1)
        if part[3]:
            total, below = total + below * MYRIADS[part[3]], 0
        elif not part[2]:
            break
        at = part.end()
    return round(total + below, 6)
