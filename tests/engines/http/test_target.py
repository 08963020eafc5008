import pytest

from harness.engines.http.target import Request, parse_url, public_url
from harness.errors import InputError


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("HTTP://Shop.test", "http://shop.test/"),
        ("https://me:hush@shop.test:443/a#hush", "https://shop.test/a"),
        ("http://[::1]:81/a/?key=hush&hush&hush==", "http://[::1]:81/a/?key=...&...&..."),
        ("http://shop.test/a;jsessionid=hush/b", "http://shop.test/a/..."),
        ("http://shop.test/hooks/hush", "http://shop.test/hooks/..."),
        ("http://shop.test/bot1:hush/send", "http://shop.test/..."),
        ("http://shop.test/api/v2/orders/hush/items", "http://shop.test/api/v2/orders/..."),
    ],
)
def test_a_url_is_shown_without_its_secrets(url, shown):
    origin, path = parse_url(url)
    assert public_url(origin, path) == shown
    assert "hush" not in repr((origin, Request(path=path, headers={"K": "hush"}, body="hush")))


@pytest.mark.parametrize(
    "url", ["", "shop.test/hush", "ftp://hush@shop.test", "http://me:hush/x@shop.test", "http://[x"]
)
def test_a_bad_url_is_refused_without_being_repeated(url):
    with pytest.raises(InputError, match="the URL") as refusal:
        parse_url(url)
    assert "hush" not in str(refusal.value)


def test_given_headers_replace_the_defaults_and_the_length_counts_bytes():
    origin, path = parse_url("http://shop.test:81/é")
    assert origin.encode(Request("PUT", path, {"host": "other", "User-Agent": "x"}, "é")) == (
        b"PUT /%C3%A9 HTTP/1.1\r\nhost: other\r\nUser-Agent: x\r\nContent-Length: 2\r\n\r\n\xc3\xa9"
    )
