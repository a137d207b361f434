from ccrawl_assets.text.scan import Scan

class Meter:
    def measure(self, scan: Scan) -> dict[str, float | None]: ...
