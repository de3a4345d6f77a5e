from testdriver.suites.declared.tree_index import TreeIndex


def test_inputs_come_by_case_and_then_in_the_order_of_their_characters():
    names = ["a/b.in", "a-b.in", "\U0001f600.in", "\uff21.in", "\udce9.in", "a.in"]
    index = TreeIndex([("z.txt", 0, ""), *((name, 1, "") for name in names), ("z.txt", 1, "")])
    assert [(name, case) for name, case, _, _ in index] == [("z.txt", 0), *((name, 1) for name in sorted(names))]


def test_a_label_does_not_depend_on_which_files_are_listed():
    index = TreeIndex([("a.in", 0, "a.out"), ("a.txt", 0, ""), ("b.in", 0, "b.out"), ("b.out", 0, "")])
    index.keep_only(["z", "a.in", "a.out", "b.in", "y", "z"])
    assert list(index.listed_in_vain()) == ["y", "z"]
    assert [label for *_, label in index] == ["a.in", "b"]
