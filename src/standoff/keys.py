"""Knows this process's keys, and hides them in text.

A key is hidden wherever it stands. A shorter secret may also be an ordinary word or number, so it
is hidden only in errors, which nothing is scored on.
"""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from urllib.parse import quote, unquote, urlsplit

_SECRET_NAME = re.compile(r"((API|ACCESS|SECRET|PRIVATE)_?KEYS?|TOKEN|SECRETS?|PASSWORD)$", re.I)
_MAYBE_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASS|CREDENTIAL|_PAT$", re.I)
"""Such as `SORT_KEY` or `MAX_TOKENS`. These hold a secret only if the value looks like one."""
_RANDOM = re.compile(r"^sk-|(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{8}|[a-z]{20}", re.I)
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s@]+@")

_keys: dict[str, dict[str, str]] = {}
"""By the start that gives a key away: each way of writing the key, and its name."""
_short: dict[str, str] = {}
_variables_known: dict[str, str] = {}


def learn_variables(variables: Mapping[str, str | None]) -> None:
    """Know the secrets among these variables. No variable is read while text is being hidden."""
    for name, given in variables.items():
        value = (given or "").strip()
        likely = _MAYBE_SECRET_NAME.search(name) and _RANDOM.search(value)
        secrets = [value] if likely or _SECRET_NAME.search(name) else []
        with suppress(ValueError):
            password = urlsplit(value).password if "://" in value else None
            secrets += [password, unquote(password)] if password else []
        learn_keys(dict.fromkeys(secrets, name))
        _short.update({s: name for s in secrets if len(s) >= 6 and not _is_key(s)})


def learn_new_variables() -> None:
    """Know the secrets that somebody's code has put in the environment."""
    global _variables_known
    known, _variables_known = _variables_known, dict(os.environ)
    learn_variables(dict(_variables_known.items() - known.items()))


def learn_keys(names: Mapping[str, str]) -> None:
    """Know those of these secrets that cannot be taken for a word, each with its name."""
    global _keys
    for secret in filter(_is_key, names):
        known = dict(_keys)  # Another thread may be going through the old one.
        for form in _forms(secret):
            start = _start_of(form)
            known[start] = known.get(start, {}) | {form: re.sub(r"[^\w .-]", "_", names[secret])}
        _keys = dict(sorted(known.items(), key=lambda entry: -len(entry[0])))


def hide_keys(text: str, also: Mapping[str, str] | None = None, unless_in: str = "") -> str:
    """The text with `<NAME>` for each key, even one that is escaped or has lost its end.

    JSON stays JSON. `also` names secrets to hide however short, which only an error can bear.
    """
    for start in _keys:
        if start in text and start not in unless_in:
            text = _without(text, start)
    if also:
        for secret in sorted(also, key=len, reverse=True):
            for form in _forms(secret):
                text = text.replace(form, f"<{also[secret]}>")
    return text


def hide_in_error(text: str) -> str:
    """An error without keys, shorter secrets, or the credentials of an address."""
    return _URL_CREDENTIALS.sub("", hide_keys(text, _short))


def may_name_a_secret(name: str) -> bool:
    """Whether a variable or a field of this name could hold a secret."""
    return bool(_MAYBE_SECRET_NAME.search(name))


def holds_a_key(text: str) -> bool:
    """Whether the text holds a known key, or any private key."""
    return "PRIVATE KEY-----" in text or hide_keys(text) != text


def _is_key(secret: str) -> bool:
    has_letter, has_digit = re.search(r"[^\W\d_]", secret), re.search(r"\d", secret)
    return bool(has_letter) and len(secret) >= (8 if has_digit else 16)


def _forms(secret: str) -> Iterator[str]:
    """A secret as it is, in an address, in JSON, and in JSON that is inside JSON."""
    escaped = json.dumps(secret)[1:-1]
    once = (escaped, escaped.replace("/", "\\/"), json.dumps(secret, ensure_ascii=False)[1:-1])
    twice = (json.dumps(form, ensure_ascii=False)[1:-1] for form in once)
    yield from dict.fromkeys((secret, quote(secret, "", errors="replace"), *once, *twice))


def _start_of(form: str) -> str:
    """As much of a key as no other text would hold. For a key made of words, that is all of it."""
    random = _RANDOM.search(form, 1)
    start = form[: max(12, random.end())] if random else form
    return start if _is_key(start) and not start.endswith("\\") else form


def _without(text: str, start: str) -> str:
    pieces, done, forms = [], 0, _keys[start]
    while (at := text.find(start, done)) >= 0:
        shared = {_shared_start(form, text[at : at + len(form)]): form for form in forms}
        found = max(shared, key=len)
        pieces += [text[done:at], f"<{forms[shared[found]]}>"]
        # After a key that was cut, a quote or a backslash belongs to the JSON around it.
        done = at + max(len(start), len(found if found in forms else found.rstrip('"\\')))
    return "".join([*pieces, text[done:]])


def _shared_start(form: str, text: str) -> str:
    return next((form[:i] for i, letter in enumerate(form) if letter != text[i : i + 1]), form)


learn_new_variables()
