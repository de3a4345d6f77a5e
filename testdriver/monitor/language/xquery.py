"""Writes properties as an XQuery 3.1 program that gives the local tester's verdicts on a finished stream.

XQuery converts values otherwise than XPath 1.0, so each conversion is spelled out.
"""

import math
from collections.abc import Sequence

from testdriver.monitor.language.expressions import (
    ARITHMETIC,
    COMPARISONS,
    EQUALITIES,
    Binary,
    Call,
    Expression,
    Filter,
    Kind,
    Negative,
    Number,
    Steps,
    Text,
    Variable,
    kind_of,
    parameter_kinds,
)
from testdriver.monitor.language.properties import Event, Property
from testdriver.monitor.language.xpath import CANDIDATE, context_variable

_MESSAGES = """(: The context item is a document whose root element holds the messages. :)
declare variable $messages := /*/*:message ! document { . }/*;
"""
_TIMES = """(: Seconds that never go back. :)
declare variable $times := fold-left($messages, (), function($before, $message) {
  let $text := normalize-space($message/@time)
  let $time := if ($text castable as xs:decimal) then xs:decimal($text) else
    let $parts := tokenize(replace($text, " ", "T"), ":")
    let $text := if (count($parts) = 4 and matches($parts[3], "^..$"))
      then string-join($parts[position() < 4], ":") || "." || format-integer(xs:integer($parts[4]), "000")
      else string-join($parts, ":")
    let $moment := xs:dateTime(if (matches($text, "(Z|[+-]..:..)$")) then $text else $text || "Z")
    return ($moment - xs:dateTime("1970-01-01T00:00:00Z")) div xs:dayTimeDuration("PT1S")
  return ($before, max(($before[last()], $time)))
});
"""
_STRING_OF_NUMBER = """declare function local:string($number as xs:double) as xs:string {
  if ($number = 0) then "0" else replace(string(
    if ($number castable as xs:decimal) then round(xs:decimal($number), 12) else $number), "INF", "Infinity")
};
"""


def _literal(text: str) -> str:
    return '"' + text.replace("&", "&amp;").replace('"', '""') + '"'


def _as(kind: Kind, expression: Expression) -> str:
    own, text = kind_of(expression), _spell(expression)
    if own == kind:
        return text
    if own == "number" and kind == "string":
        return f"local:string({text})"
    return f"{kind}(({text})[1])" if own == "nodes" and kind != "boolean" else f"{kind}({text})"


def _comparison(operator: str, left: Expression, right: Expression) -> str:
    kinds = {kind_of(left), kind_of(right)}
    common: Kind = "number" if operator not in EQUALITIES or "number" in kinds else "string"
    if "boolean" in kinds and (operator in EQUALITIES or "nodes" in kinds):
        common = "boolean"

    # NaN is neither less nor greater. Left in, it misleads Saxon 13 when both sides have several values.
    without_nan = "[. = .]" if kinds == {"nodes"} and operator not in EQUALITIES else ""

    def side(operand: Expression) -> str:
        if kind_of(operand) == "nodes" and common != "boolean":
            return f"({_spell(operand)} ! {common}(.)){without_nan}"
        return _as(common, operand)

    return f"({side(left)} {operator} {side(right)})"


def _spell(expression: Expression) -> str:
    match expression:
        case Text(value):
            return _literal(value)
        case Number(digits):
            return f"{digits}e0"
        case Variable(name):
            return f"${name}"
        case Negative(operand):
            return f"(-{_as('number', operand)})"
        case Binary(operator, left, right) if operator in COMPARISONS:
            return _comparison(operator, left, right)
        case Binary(operator, left, right):
            kind: Kind = "number" if operator in ARITHMETIC else "nodes" if operator == "|" else "boolean"
            return f"({_as(kind, left)} {operator} {_as(kind, right)})"
        case Call():
            return _call(expression)
        case Filter(nodes, condition):
            return f"({_spell(nodes)})[{_spell(condition)}]"
        case Steps(start, steps):
            path = [f"{s.axis}::{s.test}" + "".join(f"[{_spell(c)}]" for c in s.conditions) for s in steps]
            return "/".join(path if isinstance(start, str) else [_spell(start), *path])


def _call(call: Call) -> str:
    arguments = [_as(kind, each) for kind, each in zip(parameter_kinds(call), call.arguments, strict=True)]
    match call.name:
        case "string" | "number" | "boolean":
            return arguments[0]
        case "sum":
            return f"sum({arguments[0]} ! number(.), 0e0)"
        case "name" | "local-name" | "namespace-uri":
            return f"string({call.name}(({arguments[0]})[1]))"
    text = f"{call.name}({', '.join(arguments)})"
    return f"number({text})" if kind_of(call) == "number" else text


def _matches(event: Event, variable: str) -> str:
    header = [f"${variable}/@{name} = {_literal(value)}" for name, value in event.header.items()]
    return " and ".join([*header, _as("boolean", event.condition)])


def _window(prop: Property) -> tuple[str, str]:
    """Return XQuery for the positions in a window, and for the condition that the stream holds all of it."""
    bounded, limit = prop.distance < math.inf, None if prop.time_limit is None else f"{prop.time_limit / 1e6:.6f}"
    if prop.looks_back:
        positions = f"({f'max((1, $start - {prop.distance}))' if bounded else 1} to $start - 1)"
        return positions + (f"[$times[$start] - subsequence($times, ., 1) <= {limit}]" if limit else ""), "true()"
    positions = f"($end + 1 to {f'min(($count, $end + {prop.distance}))' if bounded else '$count'})"
    ends = [f"$end + {prop.distance} <= $count"] if bounded else []
    if limit:
        positions += f"[subsequence($times, ., 1) - $times[$end] <= {limit}]"
        ends.append(f"$times[$count] - $times[$end] > {limit}")
    return positions, " or ".join(ends) or "false()"


def _query_of(prop: Property) -> str:
    variables = [context_variable(number) for number in range(len(prop.context))]
    bindings = ", ".join(f"${name} := $messages[$start + {number}]" for number, name in enumerate(variables))
    context = "\n      and ".join(map(_matches, prop.context, variables))
    consequence = "\n        or ".join(f"({_matches(event, CANDIDATE)})" for event in prop.consequence)
    positions, is_whole = _window(prop)
    found, missing = ("pass", "fail") if prop.positive else ("fail", "pass")
    name, key = f"attribute prop {{ {_literal(prop.name)} }}", ""
    if prop.key:
        value = next(event.values[prop.key] for event in prop.context if prop.key in event.values)
        key = f"\n      replace({_as('string', value)}, '^\\s+|\\s+$', '')[.] ! attribute key {{ . }},"
    return f"""let $count := count($messages)
let $verdicts :=
  for $start in 1 to $count - {len(variables) - 1}
  let $end := $start + {len(variables) - 1}, {bindings}
  where {context}
  let $found :=
    some $at in {positions}, ${CANDIDATE} in $messages[$at]
    satisfies {consequence}
  return
    element message {{
      {name},
      attribute tstamp {{ current-dateTime() }},
      attribute msg {{ ($m0/@tstamp[. != ""], $start)[1] }},{key}
      if ($found) then "{found}" else if ({is_whole}) then "{missing}" else "inconclusive"
    }}
return if (exists($verdicts)) then $verdicts else element message {{ {name}, "inconclusive" }}"""


def to_xquery(properties: Sequence[Property]) -> str:
    queries = ",\n".join(f"(\n{_query_of(prop)}\n)" for prop in properties)
    namespaces = (f"declare namespace {p} = {_literal(uri)};\n" for p, uri in properties[0].namespaces.items())
    prolog = ['xquery version "3.1";\n', *namespaces, _MESSAGES]
    if "$times" in queries:
        prolog.append(_TIMES)
    if "local:string" in queries:
        prolog.append(_STRING_OF_NUMBER)
    return f"{''.join(prolog)}\n<verdicts>{{\n{queries}\n}}</verdicts>\n"
