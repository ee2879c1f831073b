"""Telling a text's language, and each language's stemmer and stop words."""

from __future__ import annotations

import importlib.util
import re
import runpy
import unicodedata
from functools import cache
from pathlib import Path
from typing import Any

import Stemmer

from hgmem import forks

DETECTED = (
    *("en", "ca", "cs", "da", "de", "es", "et", "eu", "fa", "fi", "fr", "ga", "hu", "id", "it", "lt", "nl", "no"),
    *("pl", "pt", "ro", "sr", "sv", "tr"),
)
"""The languages that have a Snowball stemmer and share their script with another. An index entry stores a place in
this list, so it may only grow at its end."""

# A query is too short to tell its language from, but each of its words has a script.
_OF_SCRIPT = {"CYRILLIC": "ru", "ARABIC": "ar", "GREEK": "el", "DEVANAGARI": "hi", "TAMIL": "ta", "ARMENIAN": "hy"}
# Snowball has no Hebrew, and stems an Arabic noun differently with and without its article.
_ARTICLE = re.compile("^(?:[وف]?[بك]?ال|و?لل)(?=..)|^ו?ה(?=...)")
_SURE = 0.5
_READ = 500

_lock = forks.Lock()


def detect(text: str) -> str:
    """One of `DETECTED`. It is English unless another is likelier than all the rest together."""
    language, confidence = _identifier().classify(text[:_READ])
    return str(language) if confidence > _SURE and language in DETECTED else "en"


def script(word: str) -> str:
    """The first word of its first character's Unicode name, such as `LATIN` or `CYRILLIC`."""
    return "LATIN" if word.isascii() else unicodedata.name(word[0], "").partition(" ")[0]


def mostly_latin(text: str) -> bool:
    """At least half of its letters are Latin, counting a character of Chinese as one letter."""
    scripts = [script(char) for char in text if char.isalpha()]
    return 2 * scripts.count("LATIN") >= len(scripts)


def stem(word: str, language: str = "") -> str:
    """The stem of a lower-case word. With no language given, it is stemmed as the main language of its script."""
    if not language:
        language, word = _OF_SCRIPT.get(script(word), "en"), _ARTICLE.sub("", word)
    with _lock:
        return str(_stemmer(language).stemWord(word))


def stop_words(language: str) -> set[str]:
    """spaCy's list, read from its file, since importing spaCy takes longer than a search from cold."""
    spacy = importlib.util.find_spec("spacy")
    assert spacy and spacy.origin
    path = Path(spacy.origin).parent / "lang" / ("nb" if language == "no" else language) / "stop_words.py"
    return set(runpy.run_path(str(path))["STOP_WORDS"])


@cache
def _stemmer(language: str) -> Any:
    return Stemmer.Stemmer(language, 0)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages([*DETECTED, *_OF_SCRIPT.values()])
    return identifier
