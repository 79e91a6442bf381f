"""`fuzzeval-tui image`: build the image that programs run in under `--isolation container`."""

from __future__ import annotations

import shlex

import click

from fuzzeval.engine.source.languages import TITLES
from fuzzeval.sandbox.backends.container import IMAGE_VARIABLE, OWN_IMAGE
from fuzzeval.tui.cli.exits import Exit, epilog
from fuzzeval.tui.cli.output import show


@click.command(epilog=epilog("image", "image --language python --language rust --pip pandas"))
@click.option(
    "--language",
    "languages",
    type=click.Choice(list(TITLES)),
    multiple=True,
    help="Install this language's tools and libraries. Repeats.  [default: all]",
)
@click.option("--pip", metavar="REQUIREMENT", multiple=True, help="Also install this Python library. Repeats.")
@click.option("--apt", metavar="PACKAGE", multiple=True, help="Also install this Debian package. Repeats.")
@click.option(
    "--base",
    metavar="IMAGE",
    help="Debian or Ubuntu, with Python 3.11 or later.  [default: python:X.Y-slim, for this Python]",
)
@click.option("--tag", metavar="NAME", default=OWN_IMAGE, show_default=True, help="The image's name.")
def command(languages: tuple[str, ...], pip: tuple[str, ...], apt: tuple[str, ...], base: str | None, tag: str) -> Exit:
    """Build the image for --isolation container, with Docker or Podman. It replaces any image of the same name."""
    from fuzzeval.engine.toolchains.image import DEFAULT_BASE, build_image

    build_image(tag, base or DEFAULT_BASE, languages or TITLES, apt, pip)
    setting = "" if tag == OWN_IMAGE else f"{IMAGE_VARIABLE}={shlex.quote(tag)} "
    show(f"Built {tag}. Test it with: {setting}fuzzeval-tui doctor --isolation container")
    return Exit.OK
