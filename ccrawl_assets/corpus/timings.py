"""The CPU time that each file took. It lies beside the files, whose own bytes must not vary between runs."""

from pathlib import Path


def _log(folder: Path) -> Path:
    return folder / ".work" / "cpu-seconds.tsv"


def record_cpu_time(file: Path, seconds: float) -> None:
    with _log(file.parent).open("a", errors="replace") as log:
        log.write(f"{file.name}\t{seconds:.3f}\n")


def cpu_times(folder: Path) -> dict[str, float]:
    """By file name."""
    lines = _log(folder).read_text(errors="replace").splitlines() if _log(folder).exists() else []
    entries = (line.rpartition("\t") for line in lines)
    return {name: float(seconds) for name, _, seconds in entries if seconds.replace(".", "", 1).isdecimal()}
