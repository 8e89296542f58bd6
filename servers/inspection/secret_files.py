"""Recognises files of secrets by name or content, and masks the tokens in other files."""

import fnmatch
import re

from askfirst.core.secrets import MASK, redact

_FOLDERS = frozenset({".ssh", ".aws", ".azure", ".gnupg", ".kube", ".secrets"})
_NAMES = """
    .env .env[._-]* *.env .envrc .flaskenv .dev.vars .netrc _netrc .npmrc .yarnrc.yml .pypirc
    .pgpass .my.cnf .htpasswd .git-credentials .dockercfg .s3cfg .boto .vault-token .vault_pass*
    .*_history id_rsa* id_dsa* id_ecdsa* id_ed25519* *.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks
    *.keystore *.kdbx *.keytab *.ovpn *.tfvars *.tfvars.json *.tfstate *.tfstate.* *.secret
    *.secrets kubeconfig *.kubeconfig auth.json token.json wp-config.php
"""
_SECRET_NAME = re.compile("|".join(map(fnmatch.translate, _NAMES.split())))
_SECRET_WORD = re.compile(
    r"(?<![a-z])(secrets?|credentials?|creds|passwords?|api[_-]?keys?|service[_-]?account)(?![a-z])"
)
_SETTINGS_FILE = re.compile(
    r"(^\.?[^.]+|\.(json|ya?ml|toml|ini|cfg|conf|properties|xml|csv|txt))(\.(bak|old|local))?$"
)
_EXAMPLES = (".example", ".sample", ".template", ".dist")
_PRIVATE_KEY = re.compile(
    r"PRIVATE KEY(?: BLOCK)?-----[\s\S]{0,200}?[A-Za-z0-9+/]{40}|PuTTY-User-Key-File-\d: "
    r"|AGE-SECRET-KEY-1[A-Z0-9]{50}"
)
_TOKEN = re.compile(
    r"\b(?:A[KS]IA[A-Z0-9]{16}|AIza[\w-]{35}|gh[opsur]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}"
    r"|xox[abprs]-[\w-]{20,}|sk-[\w-]{32,}|[sr]k_live_\w{20,}|(?:hf|npm)_[A-Za-z0-9]{30,})"
)


def is_secret_path(path: str) -> bool:
    """True for `secrets.yaml` and `secrets/db`. False for examples and code (`secrets.py`)."""
    *folders, name = lowered = path.lower().split("/")
    if _FOLDERS.intersection(folders) or lowered[-2:] == [".docker", "config.json"]:
        return True
    if name.endswith(_EXAMPLES):
        return False
    if _SECRET_NAME.match(name):
        return True
    says_so = _SECRET_WORD.search(name) or any(map(_SECRET_WORD.fullmatch, folders))
    return bool(says_so and _SETTINGS_FILE.search(name))


def holds_private_key(text: str) -> bool:
    # Looking for plain text first is many times faster.
    suspect = "PRIVATE KEY" in text or "PuTTY-" in text or "AGE-SECRET" in text
    return suspect and bool(_PRIVATE_KEY.search(text))


def masked(text: str) -> str:
    """The text without well-known forms of token, logins in URLs and the environment's secrets."""
    return _TOKEN.sub(MASK, redact(text))
