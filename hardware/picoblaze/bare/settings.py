"""The macros of `ucurve_config.vh` for a controller alone."""

from ....isa import Image, PicoblazeTarget
from ...macros import Macros
from ..controller import controller_settings


def settings(image: Image[PicoblazeTarget]) -> Macros:
    return controller_settings(image.target)
