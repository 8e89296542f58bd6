# shellcheck shell=bash
# Sourced by the scripts beside it. Sets $askfirst and defines how they call it.

askfirst=$(command -v askfirst) || askfirst=$(dirname "${BASH_SOURCE[0]}")/../.venv/bin/askfirst
if [[ ! -x $askfirst ]]; then
  echo "askfirst is neither on PATH nor in the checkout's .venv. Run 'make demo' there." >&2
  exit 2
fi

# A --parallel among the arguments wins over MAX_PARALLEL.
exec_askfirst() {
  if [[ -n ${MAX_PARALLEL:-} && " $* " != *" --parallel"[\ =]* ]]; then
    set -- "$@" --parallel "$MAX_PARALLEL"
  fi
  exec "$askfirst" "$@"
}

run_preset() {
  if [[ $# -lt 2 || $2 == -* ]]; then
    echo "Usage: [MAX_PARALLEL=N] $0 AGENT [flags of askfirst run]" >&2
    exit 2
  fi
  exec_askfirst run --preset "$1" --agent "${@:2}"
}
