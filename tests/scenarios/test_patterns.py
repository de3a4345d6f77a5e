"""Java and Node themselves say what each pattern means."""

import json
import subprocess
from pathlib import Path

import pytest
from support import needs

from testdriver.scenarios.patterns import BadPattern, StepPattern

TEXTS = ["a", "b", "A", "ab", "aB", "aa", "aaa", "1", "٣", "é", "É", "_", " ", "\u00a0", "\t", "\x1b", "$", "[", "]"]
TEXTS += ["|", "~", ":", "-", ",", "^", "&", "a.b", "a+", "😀", "a{e}", "a{,2}", "{x}", "a}", "a]", "add 2 and 30", ""]
BOTH = [
    *(r".*add (\d+) and (\d+)", r"(a)|(b)", r"(?<n>a)\k<n>", r"\d", r"\D", r"\w", r"\W", r"[\w]", r"[^\d\W]"),
    *(r"[a||b]", r"[~~]", r"[+--]", r"[a^]", r"a{2,}", r"a}", r"a]", r"\u00e9", r"\cI", r"a(?<=a|bc)b", r"[\d-]"),
]
BOTH += ["ab?", "ab*", "ab{0,1}", ".*ab|b", "^a.*"]
JAVA = [
    *BOTH,
    *(r"\Qa.b\E", r"\Qa+", r"[\Q]^\E]", r"a\z", r"a\Z", r"\h", r"\H", r"\s", r"\R", r"\x{1F600}", r"\uD83D\uDE00"),
    *(
        r"a(?i)b",
        r"(?i:a)B",
        r"[a-z&&[^b]]",
        r"[a[bc]]",
        r"[^a[b]]",
        r"[[:alpha:]]",
        r"[]a]",
        r"\e",
        r"a++a",
        r"(?>a+)b",
    ),
    *(r"\p{L}", r"\p{Lu}", r"\p{Alpha}", r"\P{Alpha}", r"\p{Punct}", r"[\p{Digit}a]", r"\p{IsLatin}", r"(?U)\w"),
]
JAVASCRIPT = [*BOTH, r"[^]", r"a[]", r"[[]", r"[a[]", r"a{e}", r"a{,2}", r"{x}", r"\/|a"]

ASK_JAVA = """
import java.nio.file.*;
import java.util.regex.*;
class Ask {
  public static void main(String[] arguments) throws Exception {
    for (String pattern : Files.readAllLines(Path.of("patterns.txt")))
      for (String text : Files.readAllLines(Path.of("texts.txt"))) {
        Matcher matcher = Pattern.compile(pattern).matcher(text);
        if (!matcher.matches()) { System.out.println("null"); continue; }
        var spans = new java.util.ArrayList<Integer>();
        for (int group = 1; group <= matcher.groupCount(); group++) spans.add(matcher.start(group));
        System.out.println(spans);
      }
  }
}
"""
ASK_NODE = """
const lines = (name) => require("fs").readFileSync(name, "utf8").split("\\n").slice(0, -1);
for (const pattern of lines("patterns.txt"))
  for (const text of lines("texts.txt")) {
    const match = new RegExp(`^(?:${pattern})$`, "d").exec(text);
    console.log(JSON.stringify(match && match.indices.slice(1).map((span) => span?.[0] ?? -1)));
  }
"""


def disagreements(command, patterns, texts):
    for name, lines in (("patterns.txt", patterns), ("texts.txt", texts)):
        Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    answers = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    matches = [(p.source, text, p.match(text)) for p in map(StepPattern, patterns) for text in texts]
    return [
        (pattern, text, answer)
        for (pattern, text, match), answer in zip(matches, answers, strict=True)
        if json.loads(answer) != (match and [match.start(n + 1) for n in range(len(match.groups()))])
    ]


@pytest.mark.slow
@needs("java")
def test_java_patterns_mean_what_java_says():
    Path("Ask.java").write_text(ASK_JAVA)
    assert disagreements(["java", "-XX:TieredStopAtLevel=1", "Ask.java"], JAVA, TEXTS) == []


@needs("node")
def test_javascript_patterns_mean_what_node_says():
    # JavaScript sees two characters in an emoji, and Java one.
    assert disagreements(["node", "-e", ASK_NODE], JAVASCRIPT, [text for text in TEXTS if text != "😀"]) == []


@pytest.mark.parametrize(
    "pattern",
    [
        "(",
        "[a",
        "a\\",
        r"\x{zz}",
        r"\p{Nothing}",
        "a{999999999}",
        "((a{99}){99}){99}",
        "(" * 2000 + ")" * 2000,
        "a" * 5000,
    ],
    ids=lambda pattern: pattern[:20],
)
def test_a_pattern_that_is_invalid_or_too_large_is_refused(pattern):
    with pytest.raises(BadPattern):
        StepPattern(pattern)
