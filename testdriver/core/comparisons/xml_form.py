"""Writes an XML document in a normal form, which is itself XML.

    <?xml version="1.0"?><x:a xmlns:x="urn:u" k='1'> <!-- c --> <x:b></x:b> </x:a>

becomes

    <a xmlns="urn:u" k="1">
      <b/>
    </a>

Prefixes, the order of attributes, comments, CDATA, entities and indentation leave no trace. Text is kept exactly.
"""

import re
from collections.abc import Iterator
from xml.sax.saxutils import escape, quoteattr

from lxml import etree

_XML_NAMESPACE = "http://www.w3.org/XML/1998/namespace"
_SPACE = " \t\r\n"
_PREFIX_IN_VALUE = re.compile(r"(?<![\w.-])([\w.-]+):")


def _texts_of(element: etree._Element) -> list[str]:
    return [element.text or "", *(child.tail or "" for child in element)]


def _is_only_indented(element: etree._Element) -> bool:
    """Whether the white space among the children is layout. In `<p><b>a</b> <i>b</i></p>` it is text."""
    first, *others = _texts_of(element)
    if not others or any(text.strip(_SPACE) for text in (first, *others)):
        return False
    return bool(first) or all(not text or "\n" in text for text in others)


def _attributes(element: etree._Element, outer_namespace: str) -> Iterator[str]:
    if (namespace := etree.QName(element).namespace or "") != outer_namespace:
        yield f"xmlns={quoteattr(namespace)}"
    # In a value such as xsi:type="x:int", the prefix is part of the content, and so is what it stands for.
    content = " ".join([*map(str, element.values()), *_texts_of(element)])
    in_content = set(_PREFIX_IN_VALUE.findall(content)) if ":" in content else set()
    declared = {prefix: element.nsmap[prefix] for prefix in sorted(in_content) if prefix in element.nsmap}
    for number, (key, value) in enumerate(sorted(element.items())):
        name = etree.QName(key)
        prefix = ""
        if name.namespace == _XML_NAMESPACE:
            prefix = "xml:"
        elif name.namespace:
            declared[f"_{number}"] = name.namespace
            prefix = f"_{number}:"
        yield f"{prefix}{name.localname}={quoteattr(str(value))}"
    yield from (f"xmlns:{prefix}={quoteattr(uri)}" for prefix, uri in declared.items())


def _write(node: etree._Element, out: list[str], outer_namespace: str, indent: str, keeps_space: bool) -> None:
    if isinstance(node, etree._ProcessingInstruction):
        out.append(f"<?{node.target} {node.text or ''}?>")
        return
    name = etree.QName(node)
    start = " ".join([name.localname, *_attributes(node, outer_namespace)])
    if not node.text and not len(node):
        out.append(f"<{start}/>")
        return
    if space := node.get(f"{{{_XML_NAMESPACE}}}space"):
        keeps_space = space == "preserve"
    if not keeps_space and _is_only_indented(node):
        texts = [f"\n{indent}  "] * len(node) + [f"\n{indent}"]
    else:
        texts = [escape(text, {"\r": "&#13;"}) for text in _texts_of(node)]
    out += (f"<{start}>", texts[0])
    for child, text in zip(node, texts[1:], strict=True):
        _write(child, out, name.namespace or "", f"{indent}  ", keeps_space)
        out.append(text)
    out.append(f"</{name.localname}>")


def _parsed(text: str, recover: bool = False) -> etree._Element:
    parser = etree.XMLParser(
        encoding="utf-8", resolve_entities="internal", no_network=True, remove_comments=True, recover=recover
    )
    try:
        return etree.fromstring(text.lstrip(_SPACE).encode(), parser)
    except etree.XMLSyntaxError as error:
        # libxml2 refuses a namespace such as "urn:é" for not being a URI, which XML does not ask a parser to check.
        if not recover and {entry.type_name for entry in parser.error_log.filter_from_errors()} == {"WAR_NS_URI"}:
            return _parsed(text, recover=True)
        raise ValueError(error.msg) from None


def normal_xml(text: str) -> str:
    """Raises ValueError if the text is no XML document. Nothing outside the text is ever read."""
    root = _parsed(text)
    out: list[str] = []
    for node in (*reversed(list(root.itersiblings(preceding=True))), root, *root.itersiblings()):
        _write(node, out, "", "", keeps_space=False)
    return "".join(out)
