"""The names that USD, OpenColorIO's configurations and MaterialX give to colour spaces."""

import re

from pxr import Usd

from common.records import Notices

from .values import Attribute

SRGB = "srgb_texture"
# MaterialX's name for each, with the others as `_letters` leaves them. Linear Rec. 709 and data need no name.
ALIASES = {
    "": "linrec709 linsrgb linear linearsrgb linearrec709 linearrec709srgb scenelinearrec709srgb raw data none "
    "identity unknown noncolor",
    SRGB: "srgb srgbtexture srgbrec709 srgbtx srgbencodedrec709srgb genericsrgbtexture",
    "acescg": "acescg acesacescg linap1",
    "g22_rec709": "gamma22 gamma22rec709texture gamma22encodedrec709",
    "g18_rec709": "gamma18 gamma18rec709texture gamma18encodedrec709",
    "rec709_display": "gamma24 g24rec709 gamma24rec709texture gamma24encodedrec709",
    "adobergb": "g22adobergb",
    "lin_displayp3": "linp3d65 linearp3d65",
    "srgb_displayp3": "srgbp3d65",
}
NAMES = {alias: name for name, aliases in ALIASES.items() for alias in aliases.split()}


def known_as(space: str) -> str:
    return NAMES.get(_letters(space), space.lower().removesuffix("_scene"))


def _letters(space: str) -> str:
    return re.sub(r"^(utility|input)|_scene$|[^a-z0-9]", "", space.lower())


def of_attribute(attribute: Attribute) -> str:
    """Its own, or that of the prims above it."""
    return str(attribute.GetColorSpace() or Usd.ColorSpaceAPI.ComputeColorSpaceName(attribute, None))


def name_unless_linear(attribute: Attribute, notices: Notices) -> None:
    """For the colours that are not converted. Most have no space of their own, so one notice serves for a space."""
    if known_as(space := of_attribute(attribute)):
        notices.unsupported(f"`{attribute.GetName()}` in the colour space `{space}` is taken for linear Rec. 709")
