"""Joins the two cameras' frames into an animation."""

from pathlib import Path

from PIL import Image, ImageDraw

from ag_comm_sim.support.files import write_atomically

_FRAME_MS = 100


def save_film(frames: Path, path: Path) -> None:
    pictures = []
    for overview, chase in zip(
        *(sorted(frames.glob(f"{name}-*.ppm")) for name in ("overview", "chase")), strict=False
    ):
        with Image.open(overview) as left, Image.open(chase) as right:
            picture = Image.new("RGB", (left.width + right.width + 4, left.height), "white")
            picture.paste(left)
            picture.paste(right, (left.width + 4, 0))
        seconds = int(overview.stem.partition("-")[2]) / 1000
        ImageDraw.Draw(picture).text((10, 8), f"{seconds:.0f} s", fill="black", font_size=18)
        pictures.append(picture)
    if pictures:
        palette = pictures[len(pictures) // 2].quantize(96, Image.Quantize.MAXCOVERAGE)
        first, *rest = (
            each.quantize(palette=palette, dither=Image.Dither.NONE) for each in pictures
        )
        with write_atomically(path) as file:
            first.save(file, "GIF", save_all=True, append_images=rest, duration=_FRAME_MS, loop=0)
