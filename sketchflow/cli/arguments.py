"""The command line's arguments. Nothing heavy is imported until they are known to be valid."""

import argparse
import gc
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from ..errors import one_line_errors
from ..tracing import METHODS

MODEL_HELP = "strokes (the default), hybrid, a folder or a Hub id"


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number of 1 or more, not {text!r}")
    return int(text)


def seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**63:
        raise argparse.ArgumentTypeError(f"must be a whole number of 0 or more, not {text!r}")
    return int(text)


def _keep(text: str) -> int | str:
    return text if text == "all" else positive(text)


def _millimetres(text: str) -> tuple[float, float] | str:
    width, _, height = text.lower().removesuffix("mm").partition("x")
    try:
        return text if text[:1].isalpha() else (float(width), float(height or width))
    except ValueError:
        raise argparse.ArgumentTypeError(f"must be like 150, 210x297 or a4, not {text!r}") from None


def _pixels(text: str) -> tuple[int, int]:
    width, _, height = text.lower().partition("x")
    return positive(width), positive(height or width)


def _numbers(text: str) -> list[float]:
    try:
        return list(map(float, text.split(",")))
    except ValueError:
        raise argparse.ArgumentTypeError(f"must be numbers like 120,80, not {text!r}") from None


def _model_options() -> Parser:
    parser = Parser(add_help=False)
    parser.add_argument("--model", help=MODEL_HELP)
    parser.add_argument("--device", default="cpu", help="such as cuda (default: cpu)")
    return parser


def _output_options() -> Parser:
    parser = Parser(add_help=False)
    add = parser.add_argument_group("output").add_argument
    add("-o", "--output", default=".", help="a file, whose suffix picks the format, or a folder")
    add(
        "--format",
        choices=("svg", "png", "gif", "mp4", "webm", "excalidraw", "json", "npz"),
        help="inside a folder",
    )
    add("--seed", type=seed, help="gives the same sketches again")
    add("--size", type=_pixels, metavar="W[xH]", help="in pixels")
    add("--size-mm", type=_millimetres, metavar="W[xH]", help="or a4: an SVG's page, for plotters")
    add("--color", help="a name, #rrggbb, or 'order' for light-to-dark blue")
    add("--stroke-width", type=float, help="in pixels, or in mm with --size-mm")
    add("--background", help="a colour, or transparent")
    add("--duration", type=float, metavar="SECONDS", help="of an animation or a clip")
    add("--least-travel", action="store_true", help="order the strokes for a plotter")
    add("--animated", action="store_true", help="an SVG that draws itself")
    return parser


def _sampling_options() -> Parser:
    parser = Parser(add_help=False)
    add = parser.add_argument_group("sampling").add_argument
    add("--detail", type=float, help="from 0 for few strokes to 1 for many")
    add("--negative-prompt", metavar="TEXT", help="what to steer away from")
    add("--sigma", type=float, help="how wide a neighbourhood of the prompt to draw from")
    add("--gamma", type=float, help="variety: 0 is the most typical drawing, 2 is wild")
    add("--guidance-scale", type=float, help="how firmly to follow the prompt")
    add("--steps", type=positive, dest="num_inference_steps", metavar="N", help="of the decoder")
    add("--prior-steps", type=positive, dest="num_prior_steps", metavar="N", help="of the prior")
    return parser


def build_parser() -> Parser:
    parser = Parser(
        prog="sketchflow", description="Hand-drawn vector sketches from words or photos."
    )
    command = parser.add_subparsers(dest="command", required=True).add_parser
    model, output = _model_options(), _output_options()
    drawing = [model, output, _sampling_options()]

    add = command("draw", help="draw from words or a picture", parents=drawing).add_argument
    add("prompt", nargs="*", help="what to draw; put each prompt in quotes")
    add("--prompts", type=Path, metavar="FILE", help="a text file with a prompt on each line")
    add("--sheet", action="store_true", help="put all the sketches on one page")
    add("--columns", type=positive, help="of the sheet (default: to suit the page)")
    add("--captions", action="store_true", help="write each prompt on the sheet")
    add("--image", type=Path, help="draw the idea of this picture")
    add("-n", "--count", type=positive, default=1)
    add("--best-of", type=positive, default=1, metavar="N", help="keep CLIP's favourite of N")

    add = command("interpolate", help="morph one thing into another", parents=drawing).add_argument
    add("start", help="words, or a picture file")
    add("end", help="words, or a picture file")
    add("--frames", type=positive, default=9)

    add = command("complete", help="finish a drawing", parents=drawing).add_argument
    add("sketch", type=Path, help="the strokes so far, in any vector format")
    add("prompt", help="what it is to become")
    add("--fit", action="store_true", help="first enlarge or shrink the strokes to the frame")
    add("-n", "--count", type=positive, default=1)

    add = command("trace", help="follow a photo's shapes", parents=[model, output]).add_argument
    add("image", type=Path)
    add("--strokes", type=positive, help="4 to 128 (default: 32, or all of a line drawing's)")
    add("--box", type=_numbers, metavar="L,T,R,B", help="the subject's edges, in pixels")
    add("--point", type=_numbers, metavar="X,Y", help="a pixel on the subject")
    add("--whole", action="store_true", help="trace the background too")
    add("--method", choices=METHODS, default=METHODS[0])

    add = command("words", help="list or search the things it knows", parents=[model]).add_argument
    add("text", nargs="*")

    add = command("prepare", help="make a data set to train on").add_argument
    add("sources", nargs="+", help="files, folders, zips, icons, tu-berlin, quickdraw[:cat,dog]")
    add("-o", "--output", type=Path, required=True, help="a new folder, or a set to extend")
    add("--keep", type=_keep, help="the N best a label, or all (default: all; of a .bin, 230)")
    add("--estimate", action="store_true", help="extend a set quickly, with a stand-in for CLIP")
    add("--pairs", action="store_true", help="trace pictures, to train the tracer on")
    add("--device", default="cpu", help="such as cuda (default: cpu)")

    add = command("eval", help="measure a model's drawings", parents=[model]).add_argument
    add("--data", required=True, help="a prepared set, or a source to prepare first")
    add("--photos", type=Path, help="a folder with a sub-folder of photos for each category")
    add("-o", "--output", type=Path, help="for JSON and contact sheets (default: a new folder)")
    add("--quick", action="store_true", help="fewer samples")
    add("--only", nargs="+", metavar="SECTION", help="such as recognition, or tracing")

    add = command("publish", help="upload a model, and the app as a Space").add_argument
    add("repo", nargs="?", help="the model's Hub id, as user/name")
    add("--space", help="the Space's Hub id, as user/name")
    add("--model", help=MODEL_HELP)
    add("--private", action="store_true", default=None)

    command("serve", help="run the web app", parents=[model])
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    options = build_parser().parse_args(arguments)
    with one_line_errors("sketchflow"):
        # Importing torch makes many lasting objects, which the collector need never visit.
        gc.disable()
        from . import commands

        gc.freeze()
        gc.enable()
        getattr(commands, f"run_{options.command}")(options)
