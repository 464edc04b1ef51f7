"""The texts that stand beside a walk: a person's ID, and the record of their consent."""

import unicodedata

from ambulo.core.errors import AmbuloError

# What a spreadsheet's consent column holds for somebody who has not agreed, in letters and digits alone.
_NO_CONSENT = {"", "0", "n", "no", "not", "false", "none", "null", "na", "nan", "noconsent", "notgiven", "notyet"}
_NO_CONSENT |= {"refused", "declined", "denied", "withdrawn", "revoked", "expired", "pending", "missing", "unknown"}


def clean_text(text: str, what: str) -> str:
    """A name or a consent record, spelled in one way however it was typed."""
    cleaned = unicodedata.normalize("NFC", text).strip()
    if not cleaned:
        raise AmbuloError(f"{what} is empty")
    if any(unicodedata.category(letter) in ("Cc", "Cs") and letter not in "\t\r\n" for letter in cleaned):
        raise AmbuloError(f"{what} holds a control character, or bytes that are not text: {cleaned!r}")
    return cleaned


def clean_consent(text: str, what: str = "the consent") -> str:
    """`clean_text`, which also refuses a text that only says that there is no consent."""
    cleaned = clean_text(text, what)
    if "".join(filter(str.isalnum, cleaned.casefold())) in _NO_CONSENT:
        raise AmbuloError(f"{what} is {cleaned!r}, which records no agreement; enrol only people who have agreed")
    return cleaned


def differs_by_case(person: str, other: str) -> str:
    return f"the ID {person!r} differs only by case from {other!r}; spell one person alike, and two people apart"
