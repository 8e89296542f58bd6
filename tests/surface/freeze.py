"""Makes the half-finished runs of a release, for `test_released_runs.py`.

    PYTHONPATH=tests/support python tests/surface/freeze.py RELEASED-ASKFIRST tests/surface/VERSION

Each run is stopped by a refused key. Beside its folder go its command, the release's report of
it, and the requests and report with which the release itself finishes it.
"""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from any_role import any_role
from fake_models import Fault, threaded_model
from released_runs import fingerprints

MODELS = "--model openai/gpt-4o --user-model openai/gpt-4o-mini --turns 1 --limit 3"
RUNS = {
    "requirements": (
        f"--preset areas-paper --suite starter --agent zero-shot,adaptive {MODELS} "
        "--judge openai/gpt-4.1",
        11,
    ),
    "preferences": (f"--suite starter-preferences --agent native {MODELS}", 4),
    "drafting": (
        f"--suite starter-drafting --agent native {MODELS} "
        "--judge openai/gpt-4.1,atomic:openai/gpt-4.1",
        10,
    ),
    "exact": ("--suite starter --agent fixed --model openai/gpt-4o --limit 3", 3),
}
"""Each run's flags, and how many requests are answered before the key is refused."""


def freeze(program, flags, answered, target):
    def reply(request):
        return any_role(request) if len(fake.requests) <= answered else Fault(401)

    with threaded_model(reply) as fake, TemporaryDirectory() as home:
        env = {"HOME": home, "OPENAI_API_KEY": "none", "OPENAI_BASE_URL": f"{fake.url}/v1"}

        def askfirst(line):
            argv = [program, *shlex.split(line)]
            return subprocess.run(argv, cwd=home, env=env, stdout=subprocess.PIPE).stdout

        command = f"run {flags} --parallel 1 --out run"
        askfirst(command)
        ignored = shutil.ignore_patterns(".*", "locks", "*.lock")
        shutil.copytree(Path(home, "run"), target / "run", ignore=ignored)
        frozen = {"command": command, "report": json.loads(askfirst("report run --json"))}
        shutil.rmtree(Path(home, ".cache"), ignore_errors=True)
        fake.requests.clear()
        answered = sys.maxsize
        askfirst(command)
        frozen["requests"] = fingerprints(fake.requests)
        frozen["finished"] = json.loads(askfirst("report run --json"))
    (target / "expected.json").write_text(json.dumps(frozen, indent=1) + "\n")


if __name__ == "__main__":
    for name, run in RUNS.items():
        freeze(Path(sys.argv[1]).absolute(), *run, Path(sys.argv[2], name))
