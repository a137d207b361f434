"""Web sites on loopback addresses."""

import time

from ccrawl_assets_tests.servers.base import Server


class Site(Server):
    def __init__(self, host="127.0.0.1", robots=None):
        self.robots, self.pages, self.arrivals = robots, {}, []
        super().__init__(host)

    def receive(self, exchange):
        self.arrivals.append(time.monotonic())
        super().receive(exchange)

    def answer(self, exchange):
        if exchange.route == "/robots.txt":
            return exchange.reply(*((200, self.robots.encode()) if self.robots else (404,)))
        body = self.pages.get(exchange.route, f"<p>Live page {exchange.route}</p>".encode())
        return exchange.reply(200, body, {"Content-Type": "text/html", "ETag": '"v1"', "Set-Cookie": "id=1"})

    @property
    def routes(self):
        return [route for route, _ in self.requests]


def redirect(location):
    return lambda exchange: exchange.reply(302, b"", {"Location": location, "Set-Cookie": "id=1"})
