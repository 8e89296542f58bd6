import json
from pathlib import Path

import psutil
from cases import BAKERY, stored


def test_a_cli_that_hangs_over_its_plan_is_scored_and_gets_no_second_try(askfirst, tmp_path):
    claude = tmp_path / "bin" / "claude"
    claude.write_text('#!/bin/sh\n[ "$1" = --version ] && echo 1.0 || sleep 600\n')
    claude.chmod(0o755)
    askfirst(f"run {BAKERY} --agent claudecode --plan-first --rehearse --time-limit 1 --out run")
    assert (stored()[0].ending, stored()[0].metrics["recall"]) == ("stopped", 0)


def test_a_killed_reaper_leaves_nothing_running_and_is_not_the_agents_fault(askfirst, tmp_path):
    script = f"echo $$ > {tmp_path}/pid; kill -9 $PPID; exec sleep 600"
    Path("agent.toml").write_text(f'command = ["sh", "-c", {json.dumps(script)}]')
    askfirst(f"run {BAKERY} --agent agent.toml --out run")
    assert stored()[0].cause == "The process that watched the agent was killed."
    left = [p for p in psutil.process_iter(["status"]) if p.pid == int(Path("pid").read_text())]
    assert all(process.info["status"] == psutil.STATUS_ZOMBIE for process in left)
