"""`geovec demo`."""

import textwrap
from pathlib import Path
from string import ascii_uppercase
from typing import Annotated

import shapely
import typer
from PIL import Image, ImageDraw, ImageFont
from shapely.affinity import affine_transform

from geovec.answer import Answer, Project, Workspace, model_scene
from geovec.answer.model_answer import scene_parcels
from geovec.cli.printing import print_text
from geovec.errors import GeoVecError
from geovec.files import replacing
from geovec.geometry.frame import WGS84
from geovec.geometry.render import render_scene
from geovec.geometry.scene import IMAGE_SIZE, Scene
from geovec.sample import SAMPLE

SELECTION = (352, 371, 508, 340)
POINT = (-71.13513, 42.39429)
QUESTIONS = (
    "Which is closer to C, A or B?",
    "Which way is D from A?",
    "Which of these is the largest?",
    "Is the point inside B?",
    "Which parcels are within 50 ft of A?",
    "Which lots over 2 acres are outside the flood zone?",
)
MARGIN, LINE_HEIGHT, CAPTION_WIDTH = 20, 19, 560
BLUE, RED, GREY = (20, 90, 200), (210, 40, 40), (90, 90, 90)


def demo(
    picture: Annotated[Path, typer.Option(help="Where to write the picture.")] = Path("geovec-demo.png"),
    checkpoint: Annotated[Path | None, typer.Option(help="A fine-tuned checkpoint's folder.")] = None,
) -> None:
    """Ask a few questions about the bundled sample, through the whole model, and draw the answers."""
    project = Project(SAMPLE, checkpoint=checkpoint)
    typer.echo(f"Sample: {SAMPLE}\nSelected as A to D: parcels {', '.join(map(str, SELECTION))}")
    answers = []
    for question in QUESTIONS:
        typer.echo(f"\n> {question}")
        answers.append(project.ask(question, SELECTION, POINT, model=True))
        if answers[-1].status != "answered":
            raise GeoVecError(answers[-1].text)
        print_text(answers[-1].model_copy(update={"table": None}))

    workspace, first = project.workspace(SELECTION, POINT), answers[0]
    scene = model_scene(first.query, workspace) if first.query else None
    if scene is None or first.model is None:
        raise GeoVecError(f"The model gave no answer. {' '.join(first.notes)}")
    page = Image.new("RGB", (IMAGE_SIZE + CAPTION_WIDTH, IMAGE_SIZE), "white")
    page.paste(_map(scene, workspace))
    _caption(ImageDraw.Draw(page), answers)
    with replacing(picture) as draft:
        page.save(draft, "PNG")
    typer.echo(f"\nWrote {picture}")


def _map(scene: Scene, workspace: Workspace) -> Image.Image:
    """The model's own picture, with the letters and the point that it is never shown."""
    image = render_scene(scene.window, list(scene_parcels(scene, workspace)))
    draw = ImageDraw.Draw(image, "RGBA")
    for letter, parcel in zip(ascii_uppercase, scene.parcels[: scene.selected], strict=False):
        shape = affine_transform(parcel, scene.window.world_to_image)
        for part in shapely.get_parts(shape):
            draw.polygon(list(part.exterior.coords), fill=(*BLUE, 60), outline=BLUE, width=2)
        draw.text(shape.point_on_surface().coords[0], letter, BLUE, ImageFont.load_default(24), anchor="mm")
    point = affine_transform(scene.frame.project(shapely.Point(POINT), WGS84)[0], scene.window.world_to_image)
    draw.circle(point.coords[0], 5, fill=RED)
    return image


def _caption(draw: ImageDraw.ImageDraw, answers: list[Answer]) -> None:
    font, top = ImageFont.load_default(14), MARGIN
    for question, answer in zip(QUESTIONS, answers, strict=True):
        # Pillow's own font has no superscripts.
        lines = [(question, BLUE), *((line, GREY) for line in textwrap.wrap(answer.text.replace("²", "2"), 76))]
        if answer.model:
            lines.append((f"Model: {answer.model.text}", GREY if answer.model.agrees else RED))
        for text, colour in lines:
            draw.text((IMAGE_SIZE + MARGIN, top), text, colour, font)
            top += LINE_HEIGHT
        top += LINE_HEIGHT // 2
