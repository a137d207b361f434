"""Reading a host list of four million lines, in each common form."""

import random
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import measure

LINES = 4_000_000
FORMS = {"names": "{}\n", "hosts file": "0.0.0.0 {}\r\n", "Adblock": "||{}^\n"}
PROGRAM = "import sys; from ccrawl_assets.steps.host_list import HostList; HostList.read(sys.argv[1]).covers('//a.b')"

with tempfile.TemporaryDirectory() as scratch:
    for name, form in FORMS.items():
        chance, path = random.Random(1), Path(scratch, "hosts")
        with path.open("w", newline="") as file:
            file.writelines(form.format(f"{chance.randbytes(7).hex()}.example.com") for _ in range(LINES))
        cost = measure([sys.executable, "-c", PROGRAM, path], Path(scratch, "home"))
        print(f"{name}: {cost.seconds:.1f} s, {cost.cpu_seconds:.1f} s of CPU, {cost.peak_mib:.0f} MiB")
