"""The definitions of MaterialX's nodes: its own, and those that files bring."""

import functools
import os
import re
from dataclasses import dataclass, field
from typing import Any

import MaterialX as mx

from common.failure import Failure

from .. import assets

# Any of the library's objects. It has no type annotations.
Element = Any

INCLUDE = re.compile(rb"""<xi:include\s+href\s*=\s*["']([^"']+)""")
TEXTS = ("string", "filename", "geomname")


@dataclass(frozen=True)
class Port:
    type: str
    # Numbers or text, or None where nothing is given.
    value: tuple[float, ...] | str | None = None
    color_space: str = ""
    # Else it takes what the geometry has, an input of the graph that it is in, or a node and one of its outputs.
    geometry: str = ""
    interface: str = ""
    node: str = ""
    output: str = ""
    # For an integer that has names.
    choices: dict[str, float] = field(default_factory=dict)


@dataclass
class Body:
    """The graph that implements a node."""

    nodes: dict[str, tuple["Definition", dict[str, Port]]]
    outputs: dict[str, Port]


class Definition:
    def __init__(self, element: Element) -> None:
        self.element = element
        self.category: str = element.getNodeString()
        self.inputs = {port.getName(): port_of(port) for port in element.getActiveInputs()}
        self.outputs: dict[str, str] = {port.getName(): port.getType() for port in element.getActiveOutputs()}

    @functools.cached_property
    def body(self) -> Body | None:
        """None for a primitive."""
        graph, document = self.element.getImplementation(), self.element.getDocument()
        if graph and graph.hasAttribute("nodegraph"):
            graph = document.getNodeGraph(graph.getAttribute("nodegraph"))
        if not graph or not graph.isA(mx.NodeGraph):
            return None
        nodes = {
            node.getName(): (definition_of(node), {port.getName(): port_of(port) for port in node.getInputs()})
            for node in graph.getNodes()
        }
        return Body(nodes, {port.getName(): port_of(port) for port in graph.getOutputs()})


# By their ids. That of a file's own has the file's path too, since two files may use one name.
DEFINITIONS: dict[str, Definition] = {}


@functools.cache
def standard() -> Element:
    document = mx.createDocument()
    mx.loadLibraries(mx.getDefaultDataLibraryFolders(), mx.getDefaultDataSearchPath(), document)
    return document


def find(identifier: str) -> Definition | None:
    if identifier not in DEFINITIONS and (element := standard().getNodeDef(identifier)):
        DEFINITIONS[identifier] = Definition(element)
    return DEFINITIONS.get(identifier)


def needed(identifier: str) -> Definition:
    if (definition := find(identifier)) is None:
        raise Failure("unavailable", f"MaterialX {mx.getVersionString()} does not define {identifier}")
    return definition


def register(element: Element) -> str:
    """Gives the id of a nodedef."""
    identifier = str(element.getName())
    if find(identifier) is None:
        identifier += f"@{element.getDocument().getSourceUri()}"
        if identifier not in DEFINITIONS:
            DEFINITIONS[identifier] = Definition(element)
    return identifier


def nodedef_of(node: Element) -> Element:
    return node.getNodeDef() or node.getNodeDef("", True)


def definition_of(node: Element) -> Definition:
    if not (element := nodedef_of(node)):
        raise fault_in(node, f"nothing defines a `{node.getCategory()}` of the type {node.getType()}")
    return DEFINITIONS[register(element)]


def fault_in(element: Element, fault: str) -> Failure:
    return Failure("input", f"{element.getActiveSourceUri()}: `{element.getNamePath()}`: {fault}; mend the file")


def value_of(port: Element) -> tuple[float, ...] | str | None:
    kind, text = port.getType(), port.getResolvedValueString()
    if kind == "filename" and port.getValueString():
        return assets.beside(text, port.getActiveSourceUri())
    if kind in TEXTS:
        return str(port.getValueString())
    if not text.strip():
        return None
    try:
        return tuple(float({"true": 1, "false": 0}.get(part, part)) for part in text.replace(",", " ").split())
    except ValueError:
        if kind == "integer":
            return str(text)
        raise fault_in(port, f"`{text}` is no {kind}") from None


def port_of(port: Element) -> Port:
    names, numbers = (port.getAttribute(key).replace(" ", "").split(",") for key in ("enum", "enumvalues"))
    has_choices = port.getType() == "integer" and port.hasAttribute("enumvalues")
    return Port(
        port.getType(),
        value_of(port),
        port.getActiveColorSpace(),
        port.getAttribute("defaultgeomprop"),
        port.getAttribute("interfacename"),
        port.getAttribute("nodename"),
        port.getAttribute("output"),
        dict(zip(names, map(float, numbers), strict=False)) if has_choices else {},
    )


@functools.cache
def document_at(path: str) -> Element:
    """It is upgraded from any earlier version."""
    document = mx.createDocument()
    try:
        if os.path.isfile(path):
            mx.readFromXmlFile(document, path, mx.getDefaultDataSearchPath())
        else:
            mx.readFromXmlString(document, assets.read(path, "a material").decode("utf-8-sig"))
    except (mx.Exception, mx.ExceptionParseError, mx.ExceptionFileMissing, LookupError, ValueError) as error:
        raise Failure("input", f"{path}: MaterialX cannot read it: {error}; mend the file") from error
    # An included file's name is as it was written.
    for element in document.getChildren():
        if element.hasSourceUri():
            element.setSourceUri(assets.beside(element.getSourceUri(), path))
    document.setSourceUri(path)
    document.setDataLibrary(standard())
    return document


def sources_of(path: str) -> list[str]:
    """The file, and those that it includes at any depth. MaterialX's own are left out."""
    found = [path]
    for including in found:
        names = [os.fsdecode(name) for name in INCLUDE.findall(assets.read(including, "a material"))]
        nearby = [assets.beside(name, anchor) for name in names for anchor in (including, path)]
        found += [it for it in dict.fromkeys(nearby) if it not in found and os.path.isfile(it)]
    return found
