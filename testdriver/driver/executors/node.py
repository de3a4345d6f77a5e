"""`node`: JavaScript code as an executor. Its host is in `executors/node/host/`."""

from testdriver.driver.executors.hosted import Hosted
from testdriver.files.locations import bundled

_KEYWORDS = """
    arguments await break case catch class const continue debugger default delete do else enum eval export extends false
    finally for function if implements import in instanceof interface let new null package private protected public
    return static super switch this throw true try typeof undefined var void while with yield
"""


class InNode(Hosted, frozen=True):
    """What `node` shares with a `call` of a JavaScript function."""

    interpreter = "node"
    host = bundled("executors") / "node" / "host" / "main.js"
    reserved = frozenset(_KEYWORDS.split())


class Node(InNode, frozen=True, kw_only=True):
    node: str
