"""The peak memory of sampling a large file: python benchmarks/sampling.py [GB] [FORMAT...]"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

ROW_BYTES = 4096
TEXT = ("A long note, with commas. " * 200)[:ROW_BYTES]
SAMPLE = "import sys, askfirst.lab.make.sampling as s; assert s.sample_rows(sys.argv[1], 100)[99]"
PARQUET = """
import duckdb, sys
duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1}).execute(
    "SET enable_progress_bar = false;"
    "COPY (SELECT range AS id, range || $text AS note FROM range($rows)) TO $file "
    "(COMPRESSION uncompressed, ROW_GROUP_SIZE 24576)",
    {"file": sys.argv[1], "rows": int(sys.argv[2]), "text": sys.argv[3]},
)
"""


def write(file: Path, size: float) -> None:
    thousands = round(size / ROW_BYTES / 1000)
    if file.suffix == ".parquet":
        # In a process of its own, since a child's peak starts at its parent's size.
        subprocess.run([sys.executable, "-c", PARQUET, file, f"{thousands}000", TEXT], check=True)
        return
    is_csv = file.suffix == ".csv"
    lines = [
        f'{n},"{TEXT}"' if is_csv else json.dumps({"id": n, "note": TEXT}) for n in range(1000)
    ]
    block = "\n".join([*lines, ""]).encode()
    with file.open("wb") as out:
        out.write(b"id,note\n" * is_csv)
        out.writelines([block] * thousands)


def measure(file: Path) -> str:
    began = time.monotonic()
    child = os.posix_spawn(sys.executable, [sys.executable, "-c", SAMPLE, str(file)], os.environ)
    _, status, usage = os.wait4(child, 0)
    if status:
        sys.exit(f"Sampling {file.name} failed.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return (
        f"{file.suffix[1:]}: {file.stat().st_size / 1e9:.1f} GB, peak {peak / 1e6:.0f} MB, "
        f"{usage.ru_utime + usage.ru_stime:.0f} s of CPU, {time.monotonic() - began:.0f} s in all"
    )


if __name__ == "__main__":
    gigabytes, *formats = sys.argv[1:] or ["5"]
    for suffix in formats or ["csv", "jsonl", "parquet"]:
        with TemporaryDirectory() as folder:
            write(file := Path(folder) / f"large.{suffix}", float(gigabytes) * 1e9)
            print(measure(file), flush=True)
