"""The adapter for OpenCode. Versions 1 and 2 have the same command, but other flags and config."""

from dataclasses import replace

from askfirst.harnesses.programs.adapter import Adapter
from askfirst.harnesses.programs.adapters.opencode import events, providers, version1, version2

_VERSION_1 = Adapter(
    name="opencode",
    title="OpenCode",
    binaries=("opencode",),
    tested_version="1.19.5",
    install="npm install -g @opencode/cli",
    sign_in="Run `opencode auth login`, or set a valid key for the model's provider.",
    providers=None,
    account=providers.account,
    rehearsal=providers.rehearsal,
    launch=version1.launch,
    parse_event=events.parse_event,
    parse_stderr=version1.parse_stderr,
    efforts=version1.efforts,
    effort_advice="An effort needs --model. With OpenCode 1, the provider must be "
    "anthropic, openai, gemini, vertex or openrouter.",
    on_vertex=providers.on_vertex,
    conversation="resumed",
)
_VERSION_2 = replace(
    _VERSION_1,
    tested_version="2.2.5",
    account=version2.account,
    launch=version2.launch,
    parse_stderr=version2.parse_stderr,
    efforts=version2.efforts,
    effort_advice="An effort needs --model, with no #VARIANT in it.",
)

ADAPTER = replace(_VERSION_1, successor=(2, _VERSION_2))
