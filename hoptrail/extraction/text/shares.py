"""Parts of a whole as they are written: "60%", "twenty-five per cent", "one third", "wholly"."""

from __future__ import annotations

import re

_SMALL = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: number for number, word in enumerate(_SMALL.split(), 1)} | {
    word: 10 * number for number, word in enumerate(_TENS.split(), 2)
}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5}
IN_WORDS = rf"\b(?i:one hundred|(?:(?:{_TENS.replace(' ', '|')})[ -])?(?:{'|'.join(_NUMBERS)}))"
PERCENT = rf"(?<![\d.])(?:\d{{1,3}}(?:\.\d+|,\d\d?)?|\.\d+|{IN_WORDS})[ -]?(?:%|percent|per cent(?:\.(?= [a-z]))?)"
FRACTION = r"\b(?i:(?:one[ -])?half|(?:a|one|two|three|four)[ -](?:third|quarter|fifth)s?)(?= of )"
_PERCENT = re.compile(PERCENT)
_FRACTION = re.compile(rf"(?:(\w+)[ -])?({'|'.join(_PARTS)})s?")
_IN_WORDS_ONLY = re.compile(
    rf"\b(?=[A-Za-z])(?:{PERCENT}|(?<!first )(?<!second ){FRACTION}(?! of (?:the )?(?:\d|fiscal|year)))"
)
_WHOLE = re.compile(r"\b(?:wholly|entire|whole|all\b|sole (?:owner|shareholder|stockholder|member))")


def in_figures(text: str) -> str:
    """The text with "a third" and "ten per cent" as "33.33%" and "10%"."""
    return _IN_WORDS_ONLY.sub(lambda words: f"{stated_share(words.group()):g}%", text)


def from_words(words: str) -> int:
    """The number of a match of `IN_WORDS`."""
    words = words.casefold()
    return 100 if "hundred" in words else sum(_NUMBERS.get(word, 0) for word in re.split("[ -]", words))


def stated_share(words: str) -> float | None:
    """The percentage that some words give, "wholly owned" included."""
    if match := _PERCENT.search(words):
        number = re.sub(r"[ -]?(?:%|percent|per cent\.?)", "", match.group()).lower().replace(",", ".")
        if number[0].isalpha():
            return float(from_words(number))
        return float(number) if float(number) <= 100 else None
    if fraction := _FRACTION.fullmatch(words.lower()):
        return min(round(100 * _NUMBERS.get(fraction[1], 1) / _PARTS[fraction[2]], 2), 100.0)
    return 100.0 if _WHOLE.search(words) else None
