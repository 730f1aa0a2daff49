"""Text from scanned pages, with the optional `ocr` extra. Its models come in its wheel, so nothing is fetched."""

from __future__ import annotations

from functools import cache
from importlib.util import find_spec
from statistics import median
from typing import Any

from hoptrail.core.errors import ReadError
from hoptrail.extraction.readers.characters import tidy
from hoptrail.extraction.readers.pdf.text import Segment

INSTALL = "To read scans, install hoptrail with its `ocr` extra."
OCR_PIXELS = 2_000  # on the longer side
_SETTINGS = {
    "Global.log_level": "error",
    "Global.use_cls": False,
    # Finding the lines takes the most memory, and needs fewer pixels than reading them.
    "Det.limit_type": "max",
    "Det.limit_side_len": 1_504,
    # Each line is padded to the longest of its batch, and to this width at least. Tables and charts have short ones.
    "Rec.rec_batch_num": 1,
    "Rec.rec_img_shape": [3, 48, 96],
}


def available() -> bool:
    return find_spec("rapidocr") is not None


@cache
def _engine() -> Any:
    try:
        from rapidocr import RapidOCR

        return RapidOCR(params=_SETTINGS)
    except ImportError as error:
        raise ReadError(f"OCR is installed but cannot start ({error}). On Linux it needs the libGL library.") from None


def recognise(image: Any, scale: float) -> list[Segment]:
    """The lines in an image (an array of BGR pixels) from top to foot, with positions divided by `scale`."""
    result = _engine()(image)
    if not getattr(result, "txts", None):
        return []
    boxes = result.boxes / scale
    # A box's height varies with the letters in it, so it cannot tell a heading from the body.
    size = 0.85 * median(float(box[3, 1] - box[0, 1]) for box in boxes)
    return [
        Segment(text, float(box[:, 0].min()), float(box[:, 0].max()), float(box[:, 1].mean()), size)
        for box, line in zip(boxes, result.txts, strict=True)
        if (text := tidy(line))
    ]
