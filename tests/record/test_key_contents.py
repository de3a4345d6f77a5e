"""A kind of executor says what its keys hold, and the record hides their secrets accordingly."""

import pytest

from testdriver.core.mask import Mask
from testdriver.driver.executors.chain import Chain
from testdriver.driver.executors.kinds import describe_executor
from testdriver.plugins import Executor
from testdriver.record.declared_secrets import add_executor
from testdriver.record.masking import hide_section

KEY = "Zq81xWv7Lp03TtkR55aaB9c2"


class Query(Executor, frozen=True):
    query: str = "SELECT 1"
    server: str = ""
    column: str = ""
    client: str = ""
    password: str = ""

    def key_contents(self):
        return {"query": "code", "server": "address", "column": "words"}


def recorded(executor):
    return hide_section(describe_executor(executor).as_json(), Mask(), ".")


@pytest.mark.parametrize(
    ("key", "declared", "stored"),
    [
        ("query", "limit=1000000; password = 'hunter2hunter2'", "limit=1000000; password = '«$PASSWORD»'"),
        ("server", f"https://db.example/{KEY}/rows", "https://db.example/«$TOKEN»/rows"),
        ("column", "token=its_position", "token=its_position"),
        ("client", "limit=1000000 sql --token hunter2hunter2", "limit=«$limit» sql --token «$TOKEN»"),
        ("password", "hunter2hunter2", "«$PASSWORD»"),
    ],
)
def test_a_key_is_read_as_what_it_holds_alone_and_in_a_chain(key, declared, stored):
    executor = Query(**{key: declared})
    assert recorded(executor)["executor"][key] == stored
    chain = Chain(chain=("a", "b")).with_members([Query(), executor])
    assert recorded(chain)["executor"]["members"][1][key] == stored


def test_the_text_that_people_see_is_read_like_the_key_of_the_kind():
    about = recorded(Query(query="limit=1000000; password = 'hunter2hunter2'"))
    assert about["command"] == "limit=1000000; password = '«$PASSWORD»'"


def test_a_mask_learns_the_secrets_of_members_and_no_more():
    member = Query(query="limit=1000000", server=f"https://db.example/{KEY}/rows", column="token=its_position")
    mask = Mask()
    add_executor(Chain(chain=("a", "b")).with_members([Query(), member]).as_json(), mask)
    assert mask.hide_text(f"{KEY} 1000000 its_position") == "«$TOKEN» 1000000 its_position"
