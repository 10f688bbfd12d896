"""The macros of `ucurve_config.vh` for a controller alone."""

from ....isa import Image, PicoblazeTarget
from ..controller import controller_settings


def settings(image: Image[PicoblazeTarget]) -> dict[str, int | str]:
    return controller_settings(image.target)
