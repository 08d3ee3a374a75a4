import pytest

from spiderkit import InvalidURL, url_key

SITE = "http://example.test"


@pytest.mark.parametrize(
    ("target", "key"),
    [
        ("/%7Euser/%41%2d", "/~user/A-"),
        ("/caf%c3%a9", "/caf%C3%A9"),
        ("/café#menu", "/caf%C3%A9"),
        ("/a|b", "/a%7Cb"),
        ("/?a[]=1", "/?a%5B%5D=1"),
        ("/%%34%31", "/%2541"),
        ("/?b=2&a=1", "/?a=1&b=2"),
        ("/?b=2&a=9&b=1", "/?a=9&b=2&b=1"),
        ("/?", "/"),
        ("/?&a=1&&", "/?a=1"),
        ("/?utm_source=x&id=1&UTM_Medium=y&fbclid=z", "/?id=1"),
        ("/?utm%5Fsource=x", "/"),
        ("/?PHPSESSID=abc&ASPSESSIONIDQQ=d", "/"),
        ("/?CFID=1&CFTOKEN=2&p=3", "/?p=3"),
        ("/cart;jsessionid=A1.node2?item=1", "/cart?item=1"),
        ("/a;JSESSIONID=1;v=2/b", "/a;v=2/b"),
        ("/a/..;jsessionid=1", "/"),
    ],
)
def test_spellings_of_one_address_are_folded(target, key):
    assert url_key(SITE + target) == SITE + key


@pytest.mark.parametrize(
    "target",
    [
        "/Doc/aB?k=Xy",
        "/a/",
        "//a",
        "/index.html",
        "/a%2Fb",
        "/c%23/sale-50%25",
        "/@name",
        "/a;v=2",
        "/?flag",
        "/?flag=",
        "/?q=a%26b%3Dc+d%2B",
        "/?q=utm_source",
        "/?cfid=7&id=1&ref=main&s=x&session=3&session_id=4&sid=12&source=a",
    ],
)
def test_whatever_may_select_content_is_kept(target):
    url = SITE + target
    assert url_key(url) is url


def test_the_url_is_normalized_first_and_loses_its_userinfo():
    assert url_key(" HTTP://u:p@Example.test:80") == "http://example.test/"
    assert url_key("https://[::1]:8/") == "https://[::1]:8/"
    with pytest.raises(InvalidURL):
        url_key("/relative")
