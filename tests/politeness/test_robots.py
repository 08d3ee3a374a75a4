import base64
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spiderkit import InvalidURL, Robots, UsageError

LIMIT = 500 * 1024


def allows(rules, path):
    return Robots.parse(f"User-agent: *\n{rules}").allows(path, "mybot")


def test_the_standard_cases_of_googles_suite(public_data):
    lines = (public_data / "robots/cases.jsonl").read_text("utf-8").splitlines()
    cases = [c for c in map(json.loads, lines) if c["standard"] and not c["superseded"]]
    wrong = [
        case["id"]
        for case in cases
        if Robots.parse(base64.b64decode(case["robots_b64"])).allows(
            case["url"], case["user_agent"]
        )
        != case["allowed"]
    ]
    assert (len(cases), wrong) == (371, [])


def test_real_files_mean_the_same_however_they_are_saved(public_data):
    refusals = 0
    for file in sorted((public_data / "robots/real").iterdir()):
        text = file.read_text("utf-8-sig", "replace")
        paths = re.findall(r"(?im)^(?:dis)?allow: *(/\S*)", text)[:10]
        bodies = (text, text.replace("\n", "\r\n").encode("utf-8-sig"), text.encode("utf-16"))
        first, *others = [
            [robots.allows(path, "mybot") for path in paths] for robots in map(Robots.parse, bodies)
        ]
        assert others == [first, first], file.name
        refusals += first.count(False)
    assert refusals > 1000


@pytest.mark.parametrize(
    "body",
    [
        b"\xef\xbb\xbfUser-agent: *\nDisallow: /staff/",
        b"# g\xe9n\xe9r\xe9\nUser-agent: *\nDisallow: /staff/",
        b"User-agent: *\rDisallow: /staff/\r",
        b"\n\n  USER-AGENT :\t*  # all\n\n\tdisallow:/staff/ # private\n",
        b"User agent *\nDissallow /staff/",
        "User-agent:\xa0*\nDisallow:\xa0/staff/\xa0",
        "\ufeffUser-agent: *\nDisallow: /staff/",
        "User-agent: *\r\nDisallow: /staff/".encode("utf-16"),
        b"<html>\x00\nUser-agent: *\nHost: a\nSitemap: /s\nDisallow: /staff/\nDisallow:\n",
    ],
)
def test_untidy_files(body):
    robots = Robots.parse(body)
    assert not robots.allows("http://example.test/staff/a", "mybot")
    assert robots.allows("http://example.test/news", "mybot")


@pytest.mark.parametrize(
    ("pattern", "refused", "allowed"),
    [
        ("/*sort=", "/list?sort=up", "/sort/"),
        ("/files/*%2F", "/files/a%2Fb", "/files/a/b"),
        ("/a%2fb", "/a%2Fb", "/a/b"),
        ("/%62az", "/b%61z", "/bar"),
        ("/ツ", "/%e3%83%84", "/%e3%83%85"),
        ("/%E3%83%84", "/ツ", "/t"),
        ("/a b", "/a%20b", "/a"),
        ("/?q='", "/?q='", "/?q=a"),
        ("/a-%2A.html", "/a-*.html", "/a-b.html"),
        ("/a-%24", "/a-$", "/a-"),
        ("/a$b", "/a$b", "/a"),
        ("/go?to=https://a.test", "/go?to=https%3A%2F%2Fa.test", "/go?to=b"),
        ("/go?to=https%3A%2F%2Fa.test", "/go?to=https://a.test", "/go?to=b"),
        ("/*%2F", "/go?to=%2F", "/go?to=/"),
        ("/ab*b$", "/abb", "/ab"),
        ("*.gif$", "/a.gif.gif#top", "/a.gif?x"),
        ("/a?", "/a?", "/a"),
        ("/", "/robots.txt.old", "/robots.txt"),
    ],
)
@pytest.mark.parametrize("other_rules", [0, 100])
def test_patterns(pattern, refused, allowed, other_rules):
    rules = "".join(f"Disallow: /other/{n}\n" for n in range(other_rules)) + f"Disallow: {pattern}"
    assert not allows(rules, refused)
    assert allows(rules, allowed)


def test_a_rule_that_is_not_utf8_matches_its_octets():
    robots = Robots.parse(b"User-agent: *\nDisallow: /caf\xe9")
    assert not robots.allows("/caf%E9", "mybot")
    assert robots.allows("/cafe", "mybot")


@pytest.mark.parametrize(
    ("user_agent", "group"),
    [
        ("MyBot", "mybot"),
        ("mybot/1.0 (+https://example.test/otherbot)", "mybot"),
        ("Mozilla/5.0 (compatible; mybot/1.0; +https://example.test/)", "mybot"),
        (
            "Mozilla/5.0 (X11) AppleWebKit/5 (KHTML, like Gecko; compatible; MyBot/2) Chrome/9",
            "mybot",
        ),
        ("Mozilla/5.0 (X11; Linux) AppleWebKit/5 Chrome/9 Safari/5 mybot/1.0", "mybot"),
        ("Mozilla/5.0 (X11; Linux) Gecko/20100101 Firefox/120.0", "any"),
        ("mybot-news/1.0", "any"),
        ("my", "any"),
        ("", "any"),
        ("s3bot/1.0", "s3bot"),
        ("s4bot/1.0", "any"),
        ("example.org_bot/1.0", "dotted"),
    ],
)
def test_the_group_is_chosen_by_the_crawlers_own_name(user_agent, group):
    names = {"mybot": "mybot/2.0", "s3bot": "S3bot", "dotted": "example.org_bot", "any": "*"}
    robots = Robots.parse("".join(f"User-agent: {v}\nDisallow: /{k}\n" for k, v in names.items()))
    assert [path for path in names if not robots.allows(f"/{path}", user_agent)] == [group]


def test_a_crawl_delay_is_for_the_agents_before_it():
    robots = Robots.parse(
        "Crawl-delay: 99\nUser-agent: a\nUser-agent: b\nCrawl-delay: 10\n\n"
        "User-agent: c\nCrawl-delay: 0.5\nDisallow: /x\n"
        "User-agent: d\nDisallow:\nUser-agent: *\nDisallow:\nCrawl-delay: 2\n"
    )
    assert [robots.crawl_delay(name) for name in "abcde"] == [10, 10, 0.5, None, 2]
    assert not robots.allows("/x", "a")


@pytest.mark.parametrize(
    ("written", "seconds"),
    [
        ("5 seconds", 5),
        ("1,5", 1.5),
        (".5", 0.5),
        ("0", 0),
        ("-1", None),
        ("nan", None),
        ("", None),
    ],
)
def test_crawl_delay_values(written, seconds):
    assert Robots.parse(f"User-agent: *\nCrawl-delay: {written}").crawl_delay("a") == seconds


def test_sitemaps():
    robots = Robots.parse(
        "Sitemap: http://a.test/S\nUser-agent: x\nsitemap:/b\nSitemap:\nSITEMAP: /b"
    )
    assert robots.sitemaps == ("http://a.test/S", "/b")


def test_only_whole_lines_within_the_size_limit_count():
    tail = "\nDisallow: /\nAllow: /"
    robots = Robots.parse("User-agent: *\n".ljust(LIMIT - len(tail), "#") + tail + "a\nAllow: /b\n")
    assert not robots.allows("/a", "mybot")
    assert not robots.allows("/b", "mybot")


@pytest.mark.parametrize(
    "body",
    [
        "User-agent: *\nDisallow: /" + "*a" * 100_000 + "b",
        "User-agent: *\nDisallow: /" + "*" * 100_000 + "b$",
        "User-agent: *\nDisallow" + " " * 400_000 + "x",
        "User-agent: *\n" * 15_000 + "".join(f"Disallow: /{n}\n" for n in range(15_000)),
        "User-agent: *\n" * 15_000 + "Crawl-delay: 1\n" * 15_000,
        "User-agent: *\nCrawl-delay: 1\n" * 8000 + "Disallow: /b\n" * 15_000,
        "User-agent: *\nCrawl-delay: " + "9" * 100_000,
    ],
    ids=["pieces", "stars", "spaces", "agents", "delays", "runs", "digits"],
)
def test_files_that_would_stall_a_quadratic_or_backtracking_parser(body):
    assert Robots.parse(body).allows("/" + "a" * 8000, "mybot")


def by_the_letter(rules, path):
    def matches(pattern):
        regex = re.escape(pattern.removesuffix("$")).replace(r"\*", ".*")
        return re.match(regex + "$" * pattern.endswith("$"), path)

    return max(((len(p), allow) for allow, p in rules if matches(p)), default=(0, True))[1]


@given(
    st.lists(st.tuples(st.booleans(), st.text("ab/*", max_size=8), st.booleans()), max_size=12),
    st.lists(st.text("ab/", max_size=12), min_size=5, max_size=10),
    st.sampled_from([0, 70]),
)
def test_matching_agrees_with_regular_expressions(drawn, paths, other_rules):
    rules = [(allow, f"/{middle}{'$' * anchored}") for allow, middle, anchored in drawn]
    rules += [
        (n % 2 == 0, f"/*{n:07b}".replace("0", "a").replace("1", "b")) for n in range(other_rules)
    ]
    lines = (f"{'Allow' if allow else 'Disallow'}: {pattern}\n" for allow, pattern in rules)
    robots = Robots.parse("User-agent: *\n" + "".join(lines))
    for path in paths:
        assert robots.allows(f"/{path}", "mybot") == by_the_letter(rules, f"/{path}")


WORDS = b"User-agent: Allow:/ Disallow:/ Crawl-delay: Sitemap: * $ % \xff\xfe \\x".split()


@given(st.lists(st.sampled_from([*WORDS, b"\n"]) | st.binary(max_size=4)), st.binary())
def test_no_content_is_an_error(pieces, header):
    user_agent = header.decode("latin-1")
    robots = Robots.parse(b"".join(pieces))
    assert robots.allows("/a%?%", user_agent) in (True, False)
    assert (robots.crawl_delay(user_agent) or 0) >= 0


def test_bad_arguments():
    with pytest.raises(UsageError, match="body"):
        Robots.parse(None)
    with pytest.raises(InvalidURL):
        Robots.parse("").allows("mailto:a@example.test", "mybot")
