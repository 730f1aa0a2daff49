"""The ways in which a clause's number is written, under the names that Word gives them."""

from __future__ import annotations

_ROMAN = (
    *(("m", 1000), ("cm", 900), ("d", 500), ("cd", 400), ("c", 100), ("xc", 90), ("l", 50), ("xl", 40)),
    *(("x", 10), ("ix", 9), ("v", 5), ("iv", 4), ("i", 1)),
)
_WORDS = {
    "cardinalText": "One Two Three Four Five Six Seven Eight Nine Ten Eleven Twelve Thirteen Fourteen Fifteen Sixteen "
    "Seventeen Eighteen Nineteen Twenty",
    "ordinalText": "First Second Third Fourth Fifth Sixth Seventh Eighth Ninth Tenth Eleventh Twelfth Thirteenth "
    "Fourteenth Fifteenth Sixteenth Seventeenth Eighteenth Nineteenth Twentieth",
}


def spell(number: int, style: str) -> str:
    text = str(number)
    if style == "none":
        return ""
    if style == "decimalZero":
        return text.zfill(2)
    if style == "ordinal":
        return text + ("th" if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th"))
    if style in _WORDS and 0 < number <= 20:
        return _WORDS[style].split()[number - 1]
    if style.endswith("Letter") and 0 < number < 800:
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)  # (z) is followed by (aa) and (bb)
    elif style.endswith("Roman") and 0 < number < 4000:
        text = ""
        for letters, value in _ROMAN:
            count, number = divmod(number, value)
            text += letters * count
    return text.upper() if style.startswith("upper") else text
