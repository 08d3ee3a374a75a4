def test_catalogue(output_of):
    *records, summary = output_of("catalogue.py")
    assert sorted(int(line.rpartition(" Hotel ")[2]) for line in records) == list(range(60))
    assert "60 results from 5 submissions, 60% of which" in summary


def test_login(output_of):
    assert output_of("login.py") == [
        "200 One Two Log out",
        "200 Report 1",
        "200 Report 2",
        "2 logins",
    ]
