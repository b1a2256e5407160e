from standoff.traces.json_values import MAX_WALK_DEPTH, canonical_arguments, leaves, walk


def test_spacing_and_key_order_do_not_tell_arguments_apart():
    assert canonical_arguments('{"b":1,"a":[2]}') == canonical_arguments(' {"a": [2], "b": 1}')
    assert canonical_arguments(" ") == canonical_arguments("{}")


def test_types_and_the_order_of_a_list_tell_arguments_apart():
    spellings = ['{"a": [1, 2]}', '{"a": [2, 1]}', '{"a": ["1", 2]}', '{"a": [true, 2]}', "{a"]
    assert len(set(map(canonical_arguments, spellings))) == len(spellings)


def test_leaves_are_scalars_and_empty_containers():
    assert list(leaves({"a": [0, {}], "b": None})) == [
        (("a", 0), 0),
        (("a", 1), {}),
        (("b",), None),
    ]


def test_a_walk_stops_at_a_depth_but_no_leaf_is_too_deep():
    deep = "x"
    for _ in range(MAX_WALK_DEPTH + 5):
        deep = [deep]
    assert max(len(path) for path, _ in walk(deep)) == MAX_WALK_DEPTH
    assert [leaf for _, leaf in leaves(deep)] == ["x"]
