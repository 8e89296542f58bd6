#!/usr/bin/env bash
# Runs AREAs-Lab with the paper's settings. The same command resumes.
# Example: MAX_PARALLEL=16 areas.sh adaptive --model openai/gpt-5.4
set -euo pipefail
# shellcheck source=batch/launch.sh
source "$(dirname "${BASH_SOURCE[0]}")/launch.sh"

run_preset areas-paper "$@"
