import pytest

from testdriver.faults.hits import Hit, content_key
from testdriver.faults.injector import Injector, Seeded
from testdriver.faults.model import FailureModel
from testdriver.transport.channel import ChannelInfo


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("0b5fd6e2-8a1c-4f7e-9d35-77aa01c2e9b4", "fe41c0aa-13d9-42b6-8c70-5d2e9f6b3a18"),
        ("2026-01-05T09:15:07.120Z", "2027-11-30T23:59:59.9Z"),
        ("1767604507120", "1767604509999"),
        ("0.25", "12.5"),
    ],
)
def test_a_replay_sees_past_what_differs_from_run_to_run(one, other):
    assert content_key(f'{{"kind":"order","at":"{one}"}}') == content_key(f'{{"kind":"order","at":"{other}"}}')


def test_other_messages_are_told_apart():
    messages = ['{"n":1}', '{"n":2}', '{"n":-1}', "STEP_SUCCEEDED", "STEP_FAILED", "chat.joined", "chat.left"]
    messages += ["注文を受けました", "注文を消しました", "\ud800", b"\xff\xfe", b"\xff\xfd", b"\x01\x02", b"\x02\x01"]
    assert len(set(map(content_key, messages))) == len(messages)


@pytest.mark.parametrize(
    ("info", "wording"),
    [
        (ChannelInfo("client", 0), ["from client 0: request", "to client 0: reply"]),
        (ChannelInfo("db", 0, link="db"), ["to db 0: request", "from db 0: reply"]),
    ],
)
def test_a_hit_names_the_way_of_its_message(info, wording):
    now, notes = [0.0], []
    plan = Seeded(FailureModel(42, 1, 10**9))
    link = Injector(plan, lambda topic, **fields: notes.append((topic, fields)), lambda: now[0]).link(info)
    link.start()
    now[0] = 1.0
    link.meet("in", "a", "request")
    link.meet("out", "b", "reply")
    said = [str(Hit(**fields)) for topic, fields in notes if topic == "fault"]
    assert said == [f"dropped a message {way}" for way in wording]
