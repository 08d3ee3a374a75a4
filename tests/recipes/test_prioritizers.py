def paths_in(lines):
    return ["/" + line.split("/", 3)[3] for line in lines]


def test_own_prioritizer(output_of):
    paths = paths_in(output_of("own_prioritizer.py"))
    assert paths[:3] == ["/", "/docs/install", "/old/1"]
    assert paths[-1] == "/old/2"


def test_focused(output_of):
    paths = paths_in(output_of("focused.py"))
    assert len(paths) == 10
    assert all(path.startswith("/17/") for path in paths)
