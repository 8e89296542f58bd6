#!/usr/bin/env bash
# Runs SpecBench Task 2 with the paper's settings. The same command resumes.
# Example: MAX_PARALLEL=16 task2.sh claudecode --limit 10
set -euo pipefail
# shellcheck source=batch/launch.sh
source "$(dirname "${BASH_SOURCE[0]}")/launch.sh"

run_preset task2-paper "$@"
