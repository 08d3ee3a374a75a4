import zlib
from pathlib import Path

import pytest

from spiderkit import BloomFilter, StateError, UsageError

FIXTURE = Path(__file__).with_name("bloom-format-1.bin")


def keys(name, count):
    return (f"https://example.test/{name}/{number}" for number in range(count))


def filled(capacity, error_rate, count):
    bloom = BloomFilter(capacity, error_rate)
    for key in keys("known", count):
        bloom.add(key)
    return bloom


@pytest.mark.parametrize("error_rate", [0.001, 1e-12])
def test_add_says_whether_the_key_was_new(error_rate):
    bloom = BloomFilter(10, error_rate)
    assert "é" not in bloom
    assert [bloom.add(key) for key in ("é", "é", "é".encode(), "", "\ud800")] == [
        *(True, False, False, True, True)
    ]
    assert "é" in bloom
    assert len(bloom) == 3


@pytest.mark.parametrize("error_rate", [0.5, 0.05, 0.001, 1e-5])
@pytest.mark.parametrize("capacity", [1, 15_000])
def test_the_error_rate_holds_when_full_and_when_outgrown(capacity, error_rate):
    bloom = filled(capacity, error_rate, 15_000)
    assert not any(map(bloom.add, keys("known", 15_000)))
    assert len(bloom) >= 15_000 * (1 - error_rate) - 1
    assert sum(key in bloom for key in keys("unknown", 30_000)) <= 30_000 * error_rate + 1


def test_a_key_takes_at_most_twenty_bits_at_a_tenth_of_a_percent():
    assert len(BloomFilter(100_000, 0.001).to_bytes()) * 8 <= 20 * 100_000


@pytest.mark.parametrize("count", [0, 500, 2500])
def test_a_loaded_filter_carries_on_like_the_one_that_was_saved(count):
    loaded = BloomFilter.from_bytes(filled(1000, 0.001, count).to_bytes())
    assert (loaded.capacity, loaded.error_rate) == (1000, 0.001)
    for key in keys("known", 4000):
        loaded.add(key)
    assert loaded.to_bytes() == filled(1000, 0.001, 4000).to_bytes()


def test_the_first_format_is_still_read_and_written():
    """The fixture was saved by another process. It must never be regenerated."""
    saved = FIXTURE.read_bytes()
    bloom = BloomFilter.from_bytes(saved)
    assert all(key in bloom for key in keys("known", 1500))
    assert sum(key in bloom for key in keys("unknown", 1500)) < 5
    assert filled(1000, 0.001, 1500).to_bytes() == saved


def resealed(content):
    return content + zlib.crc32(content).to_bytes(4, "little")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "not a saved BloomFilter"),
        (lambda data: b"SQLite format 3\0" + data, "not a saved BloomFilter"),
        (lambda data: data[:9], "cut short"),
        (lambda data: data[:-1], "cut short"),
        (lambda data: data + b"\n", "damaged"),
        (lambda data: data[:99] + bytes([data[99] ^ 1]) + data[100:], "damaged"),
        (lambda data: resealed(data[:32]), "damaged"),
        (lambda data: resealed(data[:-12]), "damaged"),
        (lambda data: data[:7] + b"\2" + data[8:], "format 2.*upgrade"),
    ],
)
def test_bad_data_is_refused_with_the_cause(damage, message):
    with pytest.raises(StateError, match=message):
        BloomFilter.from_bytes(damage(FIXTURE.read_bytes()))


@pytest.mark.parametrize(
    ("capacity", "error_rate", "name"),
    [
        (0, 0.1, "capacity"),
        (1e6, 0.1, "capacity"),
        (10**11, 0.1, "capacity"),
        (9, 0.0, "error_rate"),
        (9, 1.0, "error_rate"),
        (9, float("nan"), "error_rate"),
        (9, "1%", "error_rate"),
    ],
)
def test_a_bad_option_is_named(capacity, error_rate, name):
    with pytest.raises(UsageError, match=name):
        BloomFilter(capacity, error_rate)
