"""Cut out the reasoning that a model writes before its reply, whichever way it is marked."""

import re

_THOUGHT = "(?:[a-z]{1,12}:)?think|thinking|thought|reasoning|reflection|scratchpad|analysis"
_OPENS = re.compile(
    rf"<(?:{_THOUGHT})(?: [^<>\n]{{0,80}})?>|\[think\]|◁think▷"
    r"|<\|(?:begin_of_thought|start_thinking)\|>|<\|channel(?:\|>analysis|>thought)"
    # gpt-oss and Gemma, decoded without their special tokens.
    r"|\A(?-i:analysis(?=[A-Z])|thought\n)",
    re.IGNORECASE,
)
_CLOSES = re.compile(
    rf"</(?:{_THOUGHT})>|\[/think\]|◁/think▷|<\|(?:end_of_thought|end_thinking)\|>"
    r"|<\|channel\|>final<\|message\|>|<channel\|>|(?-i:assistantfinal)",
    re.IGNORECASE,
)
_ANY_MARK = re.compile(r"[<\[◁]|assistantfinal")
_ENDS_LINE = re.compile(r"[ \t]*(?:[\r\n{]|\Z)")


def without_reasoning(text: str) -> str | None:
    """None if a block never closes, so that no reply can be told from it."""
    if not (_OPENS.match(text) or _ANY_MARK.search(text)):
        return text
    parts: list[str] = []
    position = 0
    # Some chat templates put the opening tag in the prompt, so that only the closing one shows.
    closing = _CLOSES.search(text)
    if closing and not _OPENS.search(text, 0, closing.start()):
        is_quoted = _is_mentioned(text, closing.start()) or text.endswith("`", 0, closing.start())
        if not is_quoted or _ENDS_LINE.match(text, closing.end()):
            position = closing.end()
    fences, counted = 0, position
    for opening in _OPENS.finditer(text, position):
        start = opening.start()
        if start < position:
            continue
        fences += text.count("```", counted, start)
        counted = start
        if fences % 2 or text.endswith("`", 0, start):
            continue
        if closing and closing.start() < opening.end():
            closing = _CLOSES.search(text, opening.end())
        if closing:
            parts.append(text[position:start])
            position = counted = closing.end()
        elif not _is_mentioned(text, start):
            return None
    return "\n\n".join(filter(None, [*parts, text[position:]]))


def _is_mentioned(text: str, start: int) -> bool:
    """Say whether a tag stands inside a sentence, as in "wrap it in a <think> tag"."""
    before = text[max(start - 20, 0) : start]
    return before.endswith((" ", '"', "'", "(")) and before.rstrip(" \"'(")[-1:].isalnum()
