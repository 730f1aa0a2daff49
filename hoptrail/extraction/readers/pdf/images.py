"""Images of pages, which are read as a scanned PDF is."""

from __future__ import annotations

import io
import warnings

from PIL import Image, ImageOps, ImageSequence

from hoptrail.core.errors import ReadError
from hoptrail.extraction.readers.content import Content
from hoptrail.extraction.readers.limits import MAX_OCR_PAGES, MAX_PIXELS, check_count
from hoptrail.extraction.readers.pdf.document import read_pdf
from hoptrail.extraction.readers.pdf.ocr import OCR_PIXELS


def _page(frame: Image.Image) -> Image.Image:
    check_count(frame.width * frame.height, MAX_PIXELS, "pixels in an image")
    if frame.mode.startswith("I;16"):
        frame = frame.point(lambda value: value / 256)
    upright = ImageOps.exif_transpose(frame).convert("RGBA")
    upright.thumbnail((OCR_PIXELS, OCR_PIXELS))
    return Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("L")


def read_image(data: bytes) -> Content:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)
        try:
            image = Image.open(io.BytesIO(data))
        except Image.DecompressionBombError:
            raise ReadError(f"The image is past the limit of {MAX_PIXELS:,} pixels. Make it smaller.") from None
        has_pages = image.format == "TIFF"  # the frames of other formats are an animation or a preview
        check_count(getattr(image, "n_frames", 1) if has_pages else 1, MAX_OCR_PAGES, "pages in an image")
        first, *rest = map(_page, ImageSequence.Iterator(image) if has_pages else [image])
    first.save(pdf := io.BytesIO(), "PDF", save_all=True, append_images=rest, resolution=180, quality=95)
    return read_pdf(pdf.getvalue())
