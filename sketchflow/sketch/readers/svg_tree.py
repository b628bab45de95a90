"""Checks an SVG document's size, and rewrites the parts that svgelements would misread."""

from functools import cache
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from svgelements import Length, Viewbox

MAX_ELEMENTS = 20_000  # with every <use> expanded
MAX_DEPTH = 100
NEVER_DRAWN = {"mask", "marker", "metadata", "foreignObject", "text", "image", "script"}


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _target(use: Element, by_id: dict[str | None, Element]) -> Element | None:
    link = use.get("href") or use.get("{http://www.w3.org/1999/xlink}href") or ""
    return by_id.get(link.removeprefix("#")) if _tag(use) == "use" else None


def _check_size(root: Element, by_id: dict[str | None, Element]) -> None:
    @cache
    def expanded(element: Element, depth: int) -> int:
        if depth > MAX_DEPTH:
            raise ValueError(f"it is nested more than {MAX_DEPTH} deep, or a <use> includes itself")
        target = _target(element, by_id)
        children = list(element) if target is None else [target, *element]
        count = 1
        for child in children:
            count += expanded(child, depth + 1)
            if count > MAX_ELEMENTS:
                raise ValueError(f"it has more than the limit of {MAX_ELEMENTS:,} elements")
        return count

    expanded(root, 0)


def _apply_symbol_box(use: Element, symbol: Element, page: Viewbox) -> None:
    def pixels(name: str, default: str, extent: float) -> float:
        value = use.attrib.pop(name, None) or symbol.get(name, default)
        return float(Length(value).value(ppi=96, relative_length=extent))

    x, y = pixels("x", "0", page.width), pixels("y", "0", page.height)
    width, height = pixels("width", "100%", page.width), pixels("height", "100%", page.height)
    box = Viewbox(symbol.get("viewBox"))
    aspect = symbol.get("preserveAspectRatio")
    fit = Viewbox.viewbox_transform(
        x, y, width, height, box.x, box.y, box.width, box.height, aspect
    )
    use.set("transform", f"{use.get('transform', '')} {fit}")


def tidy_svg(content: bytes) -> bytes:
    try:
        root = ElementTree.fromstring(content.lstrip(b" \t\r\n"))
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(f"it is cut off, or is not an SVG file ({error})") from None
    if _tag(root) != "svg":
        raise ValueError(f"it is not an SVG file: it starts with <{_tag(root)}>")
    by_id = {element.get("id"): element for element in root.iter()}
    _check_size(root, by_id)

    # The page's size does not matter, and svgelements fails on sizes in em.
    if "viewBox" in root.attrib or "em" in root.get("width", ""):
        root.attrib.pop("width", None)
        root.attrib.pop("height", None)
    page = Viewbox(root.get("viewBox", "0 0 1000 1000"))
    definitions = Element(root.tag.removesuffix("svg") + "defs")
    for parent in list(root.iter()):
        for child in list(parent):
            if _tag(child) in NEVER_DRAWN or _tag(child) == "symbol":
                parent.remove(child)
            # Styles apply to the whole document, but svgelements needs them before the shapes.
            if _tag(child) in ("symbol", "style"):
                definitions.append(child)
            target = _target(child, by_id)
            if target is not None and _tag(target) == "symbol" and "viewBox" in target.attrib:
                _apply_symbol_box(child, target, page)
    root.insert(0, definitions)
    return ElementTree.tostring(root)
