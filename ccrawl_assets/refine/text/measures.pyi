from ccrawl_assets.refine.text.scan import Scan

class Meter:
    def measure(self, scan: Scan) -> dict[str, float | None]: ...
