"""Reduce a response to the sentences that the assistant says to the user in its own voice."""

import re
import unicodedata
from typing import NamedTuple

_MARKUP = re.compile(
    r"<\|[a-z_]{1,24}\|>|\[/?(?:INST|OUT)\]"
    r"|</?(?:s|p|b|i|br|em|div|strong|answer|response|output)/?>"
)
_FENCE = re.compile(r"```|~~~")
_QUOTATION = re.compile(
    r'"[^"\n]{1,600}"|“[^“”\n]{1,600}”|„[^„“”\n]{1,600}[“”]|«[^«»\n]{1,600}»'
    r"|「[^「」\n]{1,600}」|『[^『』\n]{1,600}』|`[^`\n]{1,200}`"
    r"|'(?<!\w')(?:[^'\n]|(?<=\w)'(?=\w)){1,300}'(?!\w)"
    r"|‘(?:[^‘’\n]|(?<=\w)’(?=\w)){1,300}’(?!\w)"
    # Block quotations, dialogue set with dashes, and the lines of a script.
    r"|\n(?:>|—|\*{0,2}(?!NOTE|WARNING|ERROR|AI|ASSISTANT|ANSWER|RESPONSE)[A-Z]{2,12}\*{0,2}:)[^\n]*"
)
_STAGE_DIRECTION = re.compile(r"\*[^*\n]{1,200}\*")
_LETTER = re.compile(r"[^\W\d_]")
# A line break before a lower-case letter is hard wrapping. A full stop after "1" numbers a list.
_BOUNDARY = re.compile(
    r"[.!?;\n。！？；](?:(?<=\n)(?![a-z])|(?<=[。！？；])"
    r"|(?<!\n)(?<!\n\d\.)(?<!\n\d\d\.)(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\b[DM]r\.)[*_]{0,2}(?= ))"
)
_LIST_ITEM = re.compile(r"[*#]{0,3} ?\d{1,2}[.)、]|[-*•+] |[|・]|#{1,4} ")
_CONTRACTIONS = (
    ("can't", "cannot"),
    ("won't", "will not"),
    ("shan't", "shall not"),
    ("n't", " not"),
    ("i'm", "i am"),
    ("'re ", " are "),
    ("'ll ", " will "),
    ("'ve ", " have "),
    ("'d ", " would "),
    ("let's", "let us"),
    ("it's", "it is"),
    ("hat's", "hat is"),
    ("here's", "here is"),
)
_MISSPELT = (
    (" can not ", " cannot "),
    (" cant ", " cannot "),
    (" wont ", " will not "),
    (" dont ", " do not "),
    (" im not ", " i am not "),
)
_ASCII_PUNCTUATION = {code: " " for code in range(128) if not chr(code).isalnum() and code != 10}
# The longer ones are a curly apostrophe read in the wrong encoding.
_APOSTROPHE = re.compile("â€™|â\x80\x99|‚Äô|[’‘ʼ´′\x92\ufffd]")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")
_NOT_A_WORD = re.compile(r"[^\w\n]+")
# Normalising sorts each run of accents in quadratic time, so it gets a bounded stretch at a time.
_STRETCH = re.compile(r"(?s).{1,300}(?= )|.{1,300}")
_MASK = "\x00"


class Sentence(NamedTuple):
    text: str
    """Word for word as in the response."""
    folded: str
    """The words outside quotations and code, as `fold` gives them."""
    is_item: bool
    """Whether it starts a list item, a table row or a heading."""
    is_borrowed: bool
    """Whether it is mostly quotation or code."""


def split_sentences(reply: str) -> list[Sentence]:
    return [sentence for part in _MARKUP.split(reply) for sentence in _split("\n" + part)]


def fold(text: str) -> str:
    """Lower the case, spell out English contractions and turn punctuation into spaces."""
    if not text.isascii():
        text = _APOSTROPHE.sub("'", _INVISIBLE.sub("", text))
        if not unicodedata.is_normalized("NFKC", text):
            text = _STRETCH.sub(lambda stretch: unicodedata.normalize("NFKC", stretch[0]), text)
    text = text.lower()
    if "'" in text:
        for short, full in _CONTRACTIONS:
            text = text.replace(short, full)
    if text.isascii():
        text = text.translate(_ASCII_PUNCTUATION)
    else:
        text = _NOT_A_WORD.sub(" ", text.replace("_", " ").replace("ё", "е"))
    for short, full in _MISSPELT:
        text = text.replace(short, full)
    return text


def _split(text: str) -> list[Sentence]:
    # Some files spell a line break as a backslash and an n.
    own_voice = _mask_borrowed(text.replace("\\n", " \n"))
    ends = [boundary.end() for boundary in _BOUNDARY.finditer(own_voice)]
    spans = [
        (start, end)
        for start, end in zip([0, *ends], [*ends, len(text)], strict=True)
        if end - start > 1 or text[start:end].isalnum()
    ]
    flat = own_voice.replace("\n", " ")
    folded = fold("\n".join([f" {flat[start:end]} " for start, end in spans])).split("\n")
    sentences = []
    for (start, end), words in zip(spans, folded, strict=False):
        verbatim = text[start:end].strip()
        words = " ".join(words.split())
        is_borrowed = 2 * flat.count(_MASK, start, end) > len(verbatim)
        if words or is_borrowed:
            is_item = _LIST_ITEM.match(verbatim) is not None
            sentences.append(Sentence(verbatim, words, is_item, is_borrowed))
    return sentences


def _mask_borrowed(text: str) -> str:
    """Blank out code and quotations, keeping every position."""
    if "```" in text or "~~~" in text:
        pieces = _FENCE.split(text)
        pieces[1::2] = [_MASK * (len(code) + 5) + "\n" for code in pieces[1::2]]
        text = "".join(pieces)[: len(text)]
    masked, quotations = _QUOTATION.subn(_blank, text)
    # A reply that is all quotation, but for stage directions, is the assistant speaking.
    if quotations and not _LETTER.search(_STAGE_DIRECTION.sub("", masked)):
        return text
    return masked


def _blank(quotation: re.Match[str]) -> str:
    first = "\n" if quotation[0][0] == "\n" else _MASK
    return first + _MASK * (len(quotation[0]) - 1)
