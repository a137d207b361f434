import asyncio
import gzip
import socket
import time
from contextlib import closing
from itertools import pairwise
from types import SimpleNamespace

import pytest

from ccrawl_assets.options import Options
from ccrawl_assets.refetch import addresses
from ccrawl_assets.refetch.engine import FetchEngine
from ccrawl_assets.steps.terms import declared_terms
from ccrawl_assets.support.errors import Failure
from ccrawl_assets.support.monitor import Monitor
from ccrawl_assets.warc.capture import MAX_PAGE_BYTES
from ccrawl_assets_tests.processes import eventually
from ccrawl_assets_tests.samples import prose
from ccrawl_assets_tests.servers.base import free_port, status
from ccrawl_assets_tests.servers.web import Site, redirect
from ccrawl_assets_tests.warc.test_records import ENCODERS


@pytest.fixture(autouse=True)
def lookups(monkeypatch):
    """A stand-in resolver: `N.test` is 127.0.0.N, and no other name exists."""
    asked = []

    def getaddrinfo(name, *args, **kwargs):
        asked.append(name)
        if not (number := name.removesuffix(".test")).isdigit():
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (f"127.0.0.{number}", 0))]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    return asked


@pytest.fixture
def clock(monkeypatch):
    """Time that passes only when a host's turn is waited for."""
    now = [round(time.monotonic())]

    async def sleep(seconds):
        now[0] += seconds
        await asyncio.sleep(0)

    stopped = SimpleNamespace(monotonic=lambda: now[0])
    monkeypatch.setattr("ccrawl_assets.refetch.hosts.asyncio", SimpleNamespace(**vars(asyncio) | {"sleep": sleep}))
    monkeypatch.setattr("ccrawl_assets.refetch.hosts.time", stopped)
    monkeypatch.setattr("ccrawl_assets_tests.servers.web.time", stopped)


@pytest.fixture
def site():
    with Site() as server:
        yield server


@pytest.fixture
def other():
    with Site("127.0.0.2") as server:
        yield server


def fetch(*urls, **options):
    """In the order they ended."""
    results = {}
    with closing(
        FetchEngine(Options(**{"allow_private": True, "rate": 0} | options), Monitor(), lambda url: False)
    ) as engine:
        engine.fetch_all(dict(enumerate(urls)), lambda index, result: results.update({urls[index]: result}))
    return results


def errors(*urls, **options):
    results = fetch(*urls, **options)
    return [str(results[url].error or "") for url in urls]


@pytest.mark.parametrize(
    "address", ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34", "64:ff9b::5db8:d822"]
)
def test_public_addresses(address):
    assert addresses.is_public(address)


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "192.0.0.8"),
        *("198.18.0.1", "224.0.0.1", "255.255.255.255", "::", "::1", "fe80::1%eth0", "fc00::1", "fec0::1", "ff0e::1"),
        *("::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::a00:1", "2002:7f00:1::", "2001::1", "2001:db8::1"),
    ],
)
def test_other_addresses(address):
    assert not addresses.is_public(address)


def test_the_guard_holds_for_literals_and_names(site):
    urls = site.url, f"http://1.test:{site.port}/", "file:///x", f"ftp://127.0.0.1:{site.port}/"
    assert [error.partition(":")[0] for error in errors(*urls, allow_private=False)] == ["blocked"] * 4
    assert site.requests == []


def test_the_guard_holds_on_redirects_of_pages_and_of_robots(site, other, monkeypatch):
    monkeypatch.setattr(addresses, "is_public", lambda address: address == "127.0.0.1")
    site.fault("/page", redirect(f"http://2.test:{other.port}/"))
    assert errors(f"{site.url}/page", allow_private=False) == ["blocked: 127.0.0.2 is not a public address"]
    site.fault("/robots.txt", redirect(other.url))
    assert errors(f"{site.url}/page", allow_private=False)[0].startswith("blocked")
    assert other.requests == []


def test_each_failure_has_its_class(site):
    site.fault("/gone", status(410))
    site.fault("/loop", redirect("/loop"), times=99)
    site.fault("/slow", lambda exchange: (exchange.reply(200, b"<p>never ends", cut_at=3), site.stall(exchange)))
    site.fault(
        "/bomb",
        lambda exchange: exchange.reply(200, gzip.compress(bytes(MAX_PAGE_BYTES + 1)), {"Content-Encoding": "gzip"}),
    )
    site.fault("/astray", redirect("//][@"))
    site.fault("/hangup", lambda exchange: exchange.hang_up(), times=9)
    expected = {
        f"{site.url}/fine": "",
        f"{site.url}/gone": "http",
        f"{site.url}/loop": "redirects",
        f"{site.url}/bomb": "too_large",
        f"{site.url}/hangup": "other",
        "http://[bad/": "other",
        f"{site.url}/astray": "other",
        f"https://127.0.0.1:{site.port}/": "tls",
        f"http://127.0.0.1:{free_port()}/": "refused",
        "http://nowhere.test/": "dns",
    }
    assert [error.partition(":")[0] for error in errors(*expected)] == list(expected.values())
    assert errors(f"{site.url}/slow", fetch_timeout=1)[0].startswith("timeout")


def test_robots_rules_hold_on_redirects_too(site, other):
    site.robots = (
        "\ufeffUser-agent: *\nDisallow: /\n\nUser-agent: ccrawl-assets\nDisallow: /*.php$\nDisallow: /a\nAllow: /a/open"
    )
    other.fault("/robots.txt", status(500))
    site.fault("/hop", redirect("/a/shut"))
    found = errors(*(site.url + path for path in ("/a/open", "/b", "/a/shut", "/x.php", "/hop")), other.url)
    assert [error.partition(":")[0] for error in found] == ["", "", "robots", "robots", "robots", "robots"]
    assert (sorted(site.routes), other.routes) == (["/a/open", "/b", "/hop", "/robots.txt"], ["/robots.txt"])


@pytest.mark.parametrize(("robots", "rate"), [(None, 4), ("User-agent: *\nCrawl-delay: 0.25", 0)])
def test_a_host_is_paced_on_redirects_too_and_holds_up_no_other(clock, site, other, robots, rate):
    site.robots = robots
    site.fault("/0", redirect("/moved"))
    results = fetch(*(f"{site.url}/{n}" for n in range(6)), other.url, rate=rate, fetch_workers=1)
    assert list(results).index(other.url) < 4
    assert [later - earlier for earlier, later in pairwise(site.arrivals)] == [0.25] * 7


def test_a_short_retry_after_is_waited_out_and_a_long_one_leaves_the_host_alone(clock, site, other):
    site.fault("/a", status(429, Retry_After="1"))
    other.fault("/0", status(503, Retry_After="86400"))
    found = errors(f"{site.url}/a", *(f"{other.url}/{n}" for n in range(4)), rate=2, fetch_workers=1)
    assert (found[0], site.arrivals[-1] - site.arrivals[-2] >= 1) == ("", True)
    assert all(error.startswith("http: 503") for error in found[1:])
    assert other.routes == ["/robots.txt", "/0"]


def test_no_cookie_or_credential_travels_and_the_agent_names_a_contact(site, other):
    site.fault("/a", redirect(f"http://user:secret@127.0.0.2:{other.port}/b"))
    (result,) = fetch(f"http://user:secret@127.0.0.1:{site.port}/a", contact="crew@harbour.example").values()
    assert (result.final_url, result.reply.address, "set-cookie" in result.reply.headers) == (
        f"{other.url}/b",
        "127.0.0.2",
        False,
    )
    for _, headers in site.requests + other.requests:
        assert (headers["Cookie"], headers["Authorization"]) == (None, None)
        assert headers["User-Agent"].endswith("(+crew@harbour.example)")


@pytest.mark.slow
def test_dead_hosts_are_proved_dead_once(site, other, lookups):
    other.fault("", other.stall, times=99)
    found = errors(
        site.url, *(f"{base}/{n}" for base in ("http://dead.test", other.url) for n in range(30)), fetch_timeout=3
    )
    assert {error.partition(":")[0] for error in found} == {"", "dns", "timeout"}
    assert (lookups, other.routes) == (["dead.test"], ["/robots.txt"])


def test_silence_from_everyone_is_our_own_network_but_refusals_are_not(site):
    dead = [f"http://dead{n}.test/" for n in range(40)]
    with pytest.raises(Failure, match="network seems to be down"):
        fetch(*dead, "http://[bad/")
    site.fault("/", status(403), times=99)
    assert len(fetch(site.url, *dead)) == 41
    assert len(fetch(*(f"http://{n}.test:{site.port}/" for n in range(1, 41)), allow_private=False)) == 40


def test_a_network_that_fails_midway_is_noticed(site):
    with closing(FetchEngine(Options(allow_private=True, rate=0), Monitor(), lambda url: False)) as engine:
        engine.fetch_all({0: site.url}, lambda *_: None)
        site.fault("", lambda exchange: exchange.hang_up(), times=999)
        with pytest.raises(Failure, match="network seems to be down"):
            engine.fetch_all(
                {n: "http://dead.test/" if n % 2 else f"http://dead{n}.test/" for n in range(60)}, lambda *_: None
            )


def test_a_resolver_that_fails_midway_is_noticed_while_known_hosts_still_answer(site, monkeypatch):
    with closing(FetchEngine(Options(allow_private=True, rate=0), Monitor(), lambda url: False)) as engine:
        engine.fetch_all({0: f"http://1.test:{site.port}/"}, lambda *_: None)
        monkeypatch.setattr(addresses, "_system_lookup", lambda name: "Temporary failure in name resolution")
        with pytest.raises(Failure, match="network seems to be down"):
            engine.fetch_all({n: f"http://{n}.test:{site.port}/" for n in range(1, 60)}, lambda *_: None)


def test_a_huge_robots_file_is_matched_between_other_hosts_fetches(site, other):
    site.robots = "User-agent: *\n" + "".join(f"Disallow: /*x{n}*\n" for n in range(1500)) + "Disallow: /"
    other.fault("/robots.txt", lambda exchange: (eventually(lambda: site.routes), exchange.reply(404)))
    results = fetch(*(f"{site.url}/{n}" for n in range(1000)), other.url)
    assert list(results).index(other.url) < 1000


def test_a_repeated_header_keeps_its_lines_apart(site):
    def answer(exchange):
        exchange.wfile.write(b"HTTP/1.0 200 OK\r\nX-Robots-Tag: otherbot: none\r\nX-Robots-Tag: noai\r\n\r\n<p>")
        exchange.hang_up()

    site.fault("/page", answer)
    (result,) = fetch(f"{site.url}/page").values()
    assert declared_terms(result.reply.headers, "") == ("noai", "")


@pytest.mark.parametrize("encoding", ENCODERS)
def test_a_compressed_body_that_is_cut_short_is_a_failure(site, encoding):
    packed = ENCODERS[encoding](prose(1, 3000).encode())
    for name, body in (("whole", packed), ("cut", packed[:-9])):
        site.fault(f"/{name}", lambda exchange, body=body: exchange.reply(200, body, {"Content-Encoding": encoding}))
    assert errors(f"{site.url}/whole", f"{site.url}/cut") == [
        "",
        "other: the body is cut short, or does not match its Content-Encoding",
    ]


@pytest.mark.parametrize(
    ("agent", "is_ours"),
    [
        ("ccrawl", False),
        ("c", False),
        ("ccrawl-assets-pro", False),
        ("CCrawl-Assets", True),
        ("ccrawl-assets/0.1", True),
    ],
)
def test_only_a_robots_group_with_our_whole_name_overrides_the_general_one(site, agent, is_ours):
    site.robots = f"User-agent: *\rDisallow: /\r\rUser-agent: {agent}\rAllow: /"
    assert (errors(f"{site.url}/a") == [""]) == is_ours
