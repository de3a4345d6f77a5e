import pytest

from testdriver.core.block import pack_cases
from testdriver.core.results import Case
from testdriver.core.selection import Selection, choose, extract, shard_of

LABELS = [f"t{number}" for number in range(100)]


def chosen(among=LABELS, **selection):
    return [among[position] for position in choose(among, Selection(**selection), set())]


@pytest.mark.parametrize(
    ("selection", "labels"),
    [
        ({"labels": ("t7", "t3")}, ["t3", "t7"]),
        ({"labels": ("t9?",), "start": 2, "limit": 2}, ["t92", "t93"]),
        ({"only": frozenset({"t5", "gone"})}, ["t5"]),
    ],
)
def test_the_parts_apply_in_order(selection, labels):
    assert chosen(**selection) == labels


def test_a_label_that_looks_like_a_glob_means_itself():
    assert chosen(["a[1]", "a1"], labels=("a[1]",)) == ["a[1]"]


def test_patterns_that_matched_are_reported():
    used = set()
    choose(LABELS, Selection(labels=("t1", "t2*", "x*", "y")), used)
    assert used == {"t1", "t2*"}


def test_shards_divide_the_tests_and_keep_them_when_others_are_added():
    shards = [chosen(shard=(number, 3)) for number in (1, 2, 3)]
    assert all(shards) and sorted(label for shard in shards for label in shard) == sorted(LABELS)
    assert set(shards[0]) <= set(chosen(["new", *LABELS], shard=(1, 3)))


def test_a_sample_and_a_shuffle_follow_the_seed():
    assert len(chosen(sample=10)) == 10 and chosen(sample=10) != chosen(sample=10, seed=1)
    assert chosen(shuffle=True) != LABELS and sorted(chosen(shuffle=True)) == sorted(LABELS)


def test_extracted_tests_come_in_the_order_asked_for():
    blocks = [pack_cases([Case(label, {}, 1) for label in LABELS[start : start + 50]], "demo") for start in (0, 50)]
    assert [label for block in extract(blocks, [70, 3, 51]) for label in block.labels()] == ["t70", "t3", "t51"]


def test_a_shard_is_the_tests_whose_labels_hash_to_it():
    labels = [*LABELS, "\ud800"]
    for number in (1, 2, 3):
        expected = [label for label in labels if shard_of(label, 3) == number]
        assert [labels[p] for p in choose(labels, Selection(shard=(number, 3)), set())] == expected


def test_large_tests_are_extracted_a_few_at_a_time():
    blocks = [pack_cases([Case(label, {"text": "." * 300_000}, 1)], "demo") for label in LABELS[:30]]
    extracted = list(extract(blocks, range(29, -1, -1)))
    assert [label for block in extracted for label in block.labels()] == LABELS[29::-1]
    assert max(block.count for block in extracted) < 10
