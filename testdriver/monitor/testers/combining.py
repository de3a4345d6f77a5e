"""The global tester combines the verdicts of local testers, by name or by key. It does no I/O.

For each global property and key, it remembers which local properties have passed, in any order. The key is decided
once the whole context and one consequence have passed. That a consequence never passed is known only at the end, and
only if every stream was read whole.
"""

from dataclasses import dataclass
from pathlib import Path

from testdriver.core.doubts import Doubt
from testdriver.core.results import Outcome, Verdict
from testdriver.core.text import shorten
from testdriver.files.xml import Element
from testdriver.monitor.language.properties import is_positive, named_properties
from testdriver.monitor.options import too_many_open
from testdriver.monitor.testers.findings import Finding
from testdriver.monitor.xmlfile import XmlFile, text_of

_OUTCOMES = ("pass", "fail", "inconclusive")


@dataclass(frozen=True)
class GlobalProperty:
    name: str
    positive: bool
    by_key: bool
    context: tuple[str, ...]
    consequence: tuple[str, ...]

    def __str__(self) -> str:
        context, wanted = " and ".join(self.context), " or ".join(self.consequence)
        verb = "expect" if self.positive else "forbid"
        scope = " for the same key" if self.by_key else ""
        return f"{self.name}: once there is a pass of {context}, {verb} a pass of {wanted}{scope}"


@dataclass(frozen=True)
class GlobalFile:
    path: Path
    properties: tuple[GlobalProperty, ...]
    doubts: tuple[Doubt, ...]


def read_global_properties(path: Path) -> GlobalFile:
    file = XmlFile(path, "properties")
    file.allow(file.root, ("property",))

    def names(element: Element, part: str) -> tuple[str, ...]:
        group = file.one(element, part)
        if group.find("{*}candidateEvent") is not None:
            raise file.error(element, "this is a local property", "Use it with `testdriver monitor local`.")
        file.allow(group, ("name",))
        found = tuple(dict.fromkeys(map(text_of, file.some(group, "name"))))
        if "" in found:
            raise file.error(group, "a <name> is empty")
        return found

    properties = []
    for name, element in named_properties(file).items():
        context, consequence = names(element, "context"), names(element, "consequence")
        file.allow(element, ("context", "consequence"), ("name", "type", "correlate"))
        if (correlate := element.get("correlate", "name")) not in ("name", "key"):
            raise file.error(element, f"correlate is '{correlate}', which is neither 'name' nor 'key'")
        properties.append(GlobalProperty(name, is_positive(file, element), correlate == "key", context, consequence))
    return GlobalFile(path, tuple(properties), tuple(file.doubts))


@dataclass(frozen=True, slots=True)
class _Heard:
    outcome: str
    msg: str
    source: str


class _Combination:
    """The state of one global property. If it correlates by name, every verdict has the empty key."""

    def __init__(self, prop: GlobalProperty) -> None:
        self.property = prop
        # For each key and local property: its first pass, or until then its latest verdict.
        self.open: dict[str, dict[str, _Heard]] = {}
        self.decided: set[str] = set()

    def hear(self, name: str, key: str, heard: _Heard) -> Finding | None:
        if key in self.decided:
            return None
        so_far = self.open.setdefault(key, {})
        if not self._passed(key, (name,)):
            so_far[name] = heard
        if self._has_context(key) and self._passed(key, self.property.consequence):
            return self._decide(key, True)
        return None

    def _passed(self, key: str, names: tuple[str, ...]) -> list[str]:
        so_far = self.open[key]
        return [name for name in names if name in so_far and so_far[name].outcome == "pass"]

    def _has_context(self, key: str) -> bool:
        return len(self._passed(key, self.property.context)) == len(self.property.context)

    def _decide(self, key: str, found: bool | None, doubt: str = "") -> Finding:
        prop, so_far = self.property, self.open[key]
        outcome = Outcome.INCONCLUSIVE if found is None else Outcome.PASS if found == prop.positive else Outcome.FAIL
        finding = Finding(0, prop.name, 0, outcome, key=key)
        if outcome is not Outcome.PASS:
            passed = self._passed(key, prop.consequence)
            but = f"so did {' and '.join(passed)}" if found else f"{' or '.join(prop.consequence)} did not"
            scope = f" for the key {shorten(key, 100)}" if key else ""
            lines = [doubt or f"{' and '.join(prop.context)} passed{scope}, but {but}"]
            for name in dict.fromkeys((*prop.context, *prop.consequence)):
                heard = so_far.get(name)
                about = f" at msg {shorten(heard.msg, 100)}" if heard and heard.msg else ""
                lines.append(f"{name}: {heard.outcome}{about}, from {heard.source}" if heard else f"{name}: no verdict")
            finding.verdict = Verdict(outcome, reason="\n".join(lines))
        del self.open[key]
        self.decided.add(key)
        return finding

    def _cut_off_window(self, key: str) -> str:
        """Say which forbidden local property might still have passed, had its stream gone on."""
        for name in () if self.property.positive else self.property.consequence:
            heard = self.open[key].get(name)
            if heard and heard.outcome == "inconclusive" and heard.msg:
                return f"the window of {name} was cut off"
        return ""

    def finish(self, is_whole: bool) -> list[Finding]:
        findings = []
        for key in list(self.open):
            if self._has_context(key):
                doubt = "" if is_whole else "a stream of verdicts is broken or incomplete"
                doubt = doubt or self._cut_off_window(key)
                findings.append(self._decide(key, None if doubt else False, doubt))
            elif not self.open[key].keys().isdisjoint(self.property.context):
                findings.append(self._decide(key, None, "the context is incomplete"))
        if not self.decided:
            self.open.setdefault("", {})
            findings.append(self._decide("", None, "the context never occurred"))
        return findings


class GlobalTester:
    def __init__(self, properties: tuple[GlobalProperty, ...], max_open: int) -> None:
        self._combinations = [_Combination(prop) for prop in properties]
        self._max_open = max_open
        self._findings: list[Finding] = []
        self._by_local_name: dict[str, list[_Combination]] = {}
        for combination in self._combinations:
            for name in dict.fromkeys((*combination.property.context, *combination.property.consequence)):
                self._by_local_name.setdefault(name, []).append(combination)
        self.unheard = dict.fromkeys(self._by_local_name)

    def hear(self, message: Element, source: str) -> None:
        """Raises ValueError for a verdict that cannot be used, and UserError past the limit."""
        name, outcome, key = message.get("prop", ""), text_of(message), message.get("key", "")
        if not name or outcome not in _OUTCOMES:
            raise ValueError("it is not a verdict, which has a `prop` and says pass, fail or inconclusive")
        self.unheard.pop(name, None)
        heard, lacks_key = _Heard(outcome, message.get("msg", ""), source), None
        for combination in self._by_local_name.get(name, ()):
            prop = combination.property
            if prop.by_key and not key:
                lacks_key = prop.name if outcome == "pass" else None
            elif finding := combination.hear(name, key if prop.by_key else "", heard):
                self._findings.append(finding)
        if lacks_key:
            raise ValueError(f"this pass of '{name}' has no key, which '{lacks_key}' needs")
        if sum(len(combination.open) for combination in self._combinations) > self._max_open:
            raise too_many_open(max(self._combinations, key=lambda each: len(each.open)).property.name, self._max_open)

    def finish(self, is_whole: bool) -> None:
        """Decide what is still open. Only streams that were read whole show that something never passed."""
        for combination in self._combinations:
            self._findings += combination.finish(is_whole)

    def take(self) -> list[Finding]:
        findings, self._findings = self._findings, []
        return findings
