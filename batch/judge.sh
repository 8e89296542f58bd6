#!/usr/bin/env bash
# Judges what is unjudged in the given run folders, or in all of those under ./runs.
# Usage: [MAX_PARALLEL=N] judge.sh [FOLDER...] [flags of askfirst judge]
set -euo pipefail
# shellcheck source=batch/launch.sh
source "$(dirname "${BASH_SOURCE[0]}")/launch.sh"

folders=()
while [[ $# -gt 0 && $1 != -* ]]; do
  folders+=("$1")
  shift
done
if [[ ${#folders[@]} -eq 0 ]]; then
  for plan in runs/*/run.json; do
    if [[ -f $plan ]]; then folders+=("${plan%/run.json}"); fi
  done
fi
if [[ ${#folders[@]} -eq 0 ]]; then
  echo "There is no run under $PWD/runs. Name the run folders: $0 FOLDER..." >&2
  exit 2
fi

worst=0
for folder in "${folders[@]}"; do
  echo "Judging $folder" >&2
  code=0
  (exec_askfirst judge "$folder" --unjudged "$@") || code=$?
  if [[ $code -gt 128 ]]; then exit "$code"; fi
  if [[ $code -gt $worst ]]; then worst=$code; fi
done
exit "$worst"
