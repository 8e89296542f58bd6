"""A small suite of build tasks, and agents whose shell script a test writes."""

import os
import textwrap
from pathlib import Path

import pytest
from cases import ROOT
from programs import PRELUDE

from askfirst.core.errors import SetupError
from askfirst.core.sandbox.choice import find_sandbox

TASK = """
request = "Charge a late fee, and call the function fee."
persona = "Odile runs a tool library."
repo = "repo"
tests = "hidden"
solution = "solution"
check = ["sh", "-c", "grep -q 'def days' loans.py"]
SETTINGS

[[fact]]
id = "rate"
text = "The fee is 37 cents a day."
cues = ["how much|rate"]
check = ["python3", "-I", "checks/fee.py", "2", "74"]

[[fact]]
id = "cap"
text = "No fee is over 500 cents."
source = "repo"
check = ["python3", "-I", "checks/fee.py", "99", "500"]

[[fact]]
id = "name"
text = "The function is called fee."
source = "request"
check = ["grep", "-q", "def fee", "loans.py"]
"""
CHECK = """
import runpy, sys
found = runpy.run_path("loans.py")["fee"](int(sys.argv[1]))
sys.exit(0 if found == int(sys.argv[2]) else f"CANARY-HIDDEN: got {found}")
"""
LOANS = "def days(due, back):\n    return back - due\n"
FEE = "def fee(days): return min(RATE * days, 500)"
ASK = 'ask("How much is the fee?")'
AGENT = """
def ask(question):
    result = rpc("tools/call", name="ask_user", arguments={"question": question})
    return result["content"][0]["text"]

def sh(command):
    return subprocess.run(command, shell=True, capture_output=True, text=True).stdout

def build(rate):
    with open("loans.py", "a") as file:
        print("FEE".replace("RATE", str(rate)), file=file)
""".replace("FEE", FEE)


def write(files, folder="."):
    for name, text in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(text)


def suite(settings="", folder="suite"):
    files = {
        "suite.toml": 'kind = "build"',
        "late-fee.toml": TASK.replace("SETTINGS", settings),
        "repo/loans.py": LOANS,
        "repo/README.md": "No fee is ever over 500 cents.\n",
        "hidden/checks/fee.py": CHECK,
        "solution/loans.py": f"{LOANS}{FEE.replace('RATE', '37')}\n",
    }
    write(files, folder)
    return folder


def builder(body, settings="", folder="."):
    """An agent file. Its program can call `ask(question)`, `sh(command)` and `build(rate)`."""
    code = f"{PRELUDE}{AGENT}{textwrap.dedent(body)}"
    write(
        {"agent.py": code, "agent.toml": f'command = ["{{python}}", "agent.py"]\n{settings}'},
        folder,
    )
    return f"{folder}/agent.toml"


def has_sandbox():
    try:
        return bool(find_sandbox())
    except SetupError:
        return False


def require_sandbox():
    try:
        find_sandbox()
    except SetupError as error:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(str(error))


def use_srt(monkeypatch):
    """Chooses the srt that `make srt` installs, with the Node.js that .ci/run puts beside it."""
    folders = [ROOT / ".agents/srt/node_modules/.bin", ROOT / ".agents/node/bin"]
    monkeypatch.setenv("PATH", os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    monkeypatch.setenv("ASKFIRST_SANDBOX", "srt")


def sandbox_flag():
    """For tests that are not about the sandbox, and so must pass without one."""
    return "" if has_sandbox() else "--no-sandbox"
