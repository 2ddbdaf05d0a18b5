"""Tell which covered languages a reply is in, by its script and then by its commonest words."""

import re
from collections import Counter
from functools import cache
from importlib.resources import files
from itertools import chain

ENGLISH_WORDS_FILE = "english_words.txt"
_LATIN = ("en", "es", "fr", "de", "it", "pt")
_SAMPLE_CHARACTERS = 700
_SAMPLE_WORDS = 50
_LATIN_LETTER = re.compile("[a-zß-ɏḀ-ỿ]+")
_UNCOVERED_LATIN = re.compile("[åæðøýþāăąćčďđēėęěĉĝġħĵŝŭğīįıķĺļľłńņňőřśşšţťūůűųźżžơưșțəḀ-ỿ]")
_CYRILLIC = re.compile("[Ѐ-ԯ]+")
_UNCOVERED_CYRILLIC = re.compile("[ђ-џѠ-ԯ]|ъ(?![еюя])")
_ONLY_RUSSIAN = re.compile(r"[ыэ]|ь\b")
_NOT_SERBIAN = re.compile("[йщьюя]")
_HAN = re.compile("[㐀-鿿]+")
_KANA = re.compile("[ぁ-ゖァ-ヺ]+")
_HANGUL = re.compile("[가-힣]+")
_LETTER = re.compile(r"[^\W\d_]+")
_GREEK = re.compile("[α-ω]")
_GREEK_SYMBOL = re.compile(r"\b[α-ω]\b")
_CODE_OR_NAME = re.compile(
    r"[{}=]|\w\(| --?[a-z]|^(?:sudo|git|pip|npm|apt|docker) |^[A-Z]\w+ [a-z]{2,3} [A-Z]\w+\.?$"
)
# Share of a text's words that a language's list matches, below which it is some other language.
_MIN_COMMON_SHARE = 0.15
# Terse English has few such words, but most of its runs of four letters occur in common ones.
_MIN_ENGLISH_SHARE = 0.62
# A name, a term or a short list has no language to speak of.
_MAX_NEUTRAL_WORDS = 3


def detect(folded: str, verbatim: str) -> tuple[str, ...]:
    """Give the covered languages that the text may be in, likeliest first; none if uncovered.

    Text with no language of its own, such as a number, a name or code, gets every Latin-script one.
    """
    sample = folded[:_SAMPLE_CHARACTERS]
    if sample.isascii():
        return _by_words(sample, verbatim)
    sample = _GREEK_SYMBOL.sub("", sample) if _GREEK.search(sample) else sample
    # Without its spaces, text in one script is one match, which is far quicker to count.
    squeezed = sample.replace(" ", "")
    latin, cyrillic, han, kana, hangul, letters = (
        sum(map(len, script.findall(squeezed)))
        for script in (_LATIN_LETTER, _CYRILLIC, _HAN, _KANA, _HANGUL, _LETTER)
    )
    ideographic = han + kana + hangul
    other = letters - latin - cyrillic - ideographic
    # One ideograph says about as much as three letters, and any script borrows Latin terms.
    if other > max(latin / 2, cyrillic, 3 * ideographic, 1):
        return ()
    if 6 * ideographic > max(latin, 2 * cyrillic):
        found: tuple[str, ...] = (
            "ko" if hangul > han + kana else "ja" if 9 * kana > han else "zh",
        )
    elif 2 * cyrillic > latin:
        if not _is_russian(sample, cyrillic):
            return ()
        found = ("ru",)
    else:
        return _by_words(sample, verbatim)
    return (*found, "en") if latin > 12 else found


def _is_russian(sample: str, letters: int) -> bool:
    if 200 * len(_UNCOVERED_CYRILLIC.findall(sample)) > letters:
        return False
    votes = _vote(sample.split())
    serbian = 0 if _NOT_SERBIAN.search(sample) else votes["SERBIAN_OR_MACEDONIAN"]
    russian = votes["ru"] + len(_ONLY_RUSSIAN.findall(sample))
    return russian >= max(votes["UKRAINIAN"], votes["BULGARIAN"], serbian)


def _by_words(sample: str, verbatim: str) -> tuple[str, ...]:
    words = list(filter(str.isalpha, sample.split()))[:_SAMPLE_WORDS]
    votes = _vote(words)
    ranked = sorted(_LATIN, key=votes.__getitem__, reverse=True)
    best = votes[ranked[0]]
    rival = max((count for name, count in votes.items() if name.isupper()), default=0)
    foreign = 0 if sample.isascii() else sum(map(bool, map(_UNCOVERED_LATIN.search, words)))
    if best > rival + 2 * foreign and best >= _MIN_COMMON_SHARE * len(words):
        return tuple(language for language in ranked if 2 * votes[language] >= best)
    is_stray = rival == 1 and len(words) > _MAX_NEUTRAL_WORDS
    if (best >= rival or is_stray) and _is_spelt_like_english(words):
        return _LATIN
    if rival <= 1 and not foreign and _CODE_OR_NAME.search(verbatim[:_SAMPLE_CHARACTERS]):
        return _LATIN
    if rival > best or (foreign and rival):
        return ()
    # Words such as "a" and "on" belong to so many languages that a tie on them shows nothing.
    is_vague = rival == best == votes["en"] and len(words) > 2 * _MAX_NEUTRAL_WORDS
    if best >= max(_MIN_COMMON_SHARE * len(words), 1) and not is_vague:
        return tuple(language for language in ranked if votes[language] == best)
    return () if foreign > 1 or _is_prose(verbatim) else _LATIN


def _is_spelt_like_english(words: list[str]) -> bool:
    runs = _letter_runs(words)
    return sum(map(_english_runs().__contains__, runs)) > _MIN_ENGLISH_SHARE * len(runs)


def _letter_runs(words: list[str]) -> list[str]:
    return [f" {word} "[at : at + 4] for word in words for at in range(len(word) - 1)]


def _is_prose(verbatim: str) -> bool:
    """Say whether plain lower-case words run on, as they do not in names, lists or code."""
    run = 0
    for token in verbatim[:_SAMPLE_CHARACTERS].replace("\n", " ; ").split():
        word = token.rstrip(".,!?")
        run = run + 1 if word.isalpha() and word.islower() else 0
        if run >= _MAX_NEUTRAL_WORDS:
            return True
        if word != token:
            run = 0
    return False


def _vote(words: list[str]) -> Counter[str]:
    return Counter(chain.from_iterable(filter(None, map(_languages_by_word().get, words))))


@cache
def _languages_by_word() -> dict[str, list[str]]:
    index: dict[str, list[str]] = {}
    for line in _read("function_words.txt").splitlines():
        if not line.startswith("#"):
            language, *words = line.split()
            for word in set(words):
                index.setdefault(word, []).append(language)
    return index


@cache
def _english_runs() -> frozenset[str]:
    return frozenset(_letter_runs(_read(ENGLISH_WORDS_FILE).split()))


def _read(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")
