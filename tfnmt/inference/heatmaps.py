"""Attention as a heat map: an HTML table for pages, and a picture for TensorBoard."""

import html
from functools import cache

from PIL import Image, ImageDraw, ImageFont

from tfnmt.inference.results import Detail

STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; margin: 2em auto; max-width: 70em; padding: 0 1em; color: #1c2430 }
table.heat { border-collapse: collapse; font-size: 13px; margin: .5em 0 2em }
.heat td { min-width: 18px; height: 18px; padding: 0; border: 1px solid #eef1f5 }
.heat th { font-weight: normal; white-space: pre; text-align: right; padding: 0 6px 0 0 }
.heat thead th { vertical-align: bottom; padding: 0 0 6px; text-align: center }
.heat thead span { writing-mode: vertical-rl }
"""
INK = (20, 70, 160)
CELL = 20
PICTURE_TOKENS = 80
# Fonts with Chinese, as Linux and macOS name their files. Pillow looks in the system's font folders.
FONTS = (
    "NotoSansCJK-Regular.ttc",
    "wqy-microhei.ttc",
    "wqy-zenhei.ttc",
    "Hiragino Sans GB.ttc",
    "DejaVuSans.ttf",
)


def label(token: str) -> str:
    return " ".join(token.replace("▁", " ").split())[:24]


def page(title: str, body: str, style: str = "") -> str:
    return (
        f'<!doctype html>\n<meta charset="utf-8">\n<title>{html.escape(title)}</title>\n'
        f"<style>{STYLE}{style}</style>\n<h1>{html.escape(title)}</h1>\n{body}\n"
    )


def table(source: str, detail: Detail) -> str:
    """Source tokens across, target tokens down. The browser finds a font for every script."""
    best = detail.hypotheses[0]
    head = "".join(f"<th><span>{html.escape(label(token))}</span>" for token in detail.source_tokens)
    rows = (
        f"<tr><th>{html.escape(label(token))}"
        + "".join(
            f'<td style="background:rgba{(*INK, round(w, 2))}" title="{w:.2f}">' if w >= 0.01 else "<td>"
            for w in weights
        )
        for token, weights in zip(best.tokens, detail.attention.tolist(), strict=True)
    )
    caption = f"<p>{html.escape(source)}<br><b>{html.escape(best.translation)}</b></p>"
    return f'{caption}<table class="heat"><thead><tr><th>{head}<tbody>{"".join(rows)}</table>'


@cache
def font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    for name in FONTS:
        try:
            return ImageFont.truetype(name, 14)
        except OSError:
            continue
    return ImageFont.load_default(14)


def labels(tokens: list[str], anchor: str) -> Image.Image:
    """A column of labels, set against its left ("lm") or right ("rm") edge."""
    texts = [label(token) for token in tokens]
    width = 8 + int(max((font().getlength(text) for text in texts), default=0))
    column = Image.new("RGB", (width, CELL * len(texts)), "white")
    for number, text in enumerate(texts):
        place = (4 if anchor == "lm" else width - 4, CELL * (number + 0.5))
        ImageDraw.Draw(column).text(place, text, "black", font(), anchor)
    return column


def picture(detail: Detail) -> Image.Image:
    side = labels(detail.hypotheses[0].tokens[:PICTURE_TOKENS], "rm")
    top = labels(detail.source_tokens[:PICTURE_TOKENS], "lm").rotate(90, expand=True)
    image = Image.new("RGB", (side.width + top.width, top.height + side.height), "white")
    image.paste(side, (0, top.height))
    image.paste(top, (side.width, 0))
    draw = ImageDraw.Draw(image, "RGBA")
    for row, weights in enumerate(detail.attention[:PICTURE_TOKENS, :PICTURE_TOKENS]):
        for column, weight in enumerate(weights):
            x, y = side.width + CELL * column, top.height + CELL * row
            draw.rectangle((x, y, x + CELL - 2, y + CELL - 2), (*INK, int(8 + 247 * weight)))
    return image
