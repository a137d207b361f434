"""A stand-in for Common Crawl's data host."""

import zlib

from ccrawl_assets_tests.servers.base import Server


class CrawlServer(Server):
    def __init__(self, root):
        self.root = root
        super().__init__()

    def content(self, exchange):
        return (self.root / exchange.route.lstrip("/")).read_bytes()

    def answer(self, exchange, cut_at=None):
        if not (self.root / exchange.route.lstrip("/")).is_file():
            return exchange.reply(404)
        content = self.content(exchange)
        return exchange.reply_file(content, {"ETag": f'"{zlib.crc32(content)}"'}, cut_at)

    def cut(self, size, then=lambda exchange: exchange.hang_up()):
        """A fault that sends only the first bytes of the reply."""

        def action(exchange):
            self.answer(exchange, size)
            then(exchange)

        return action
