"""BloomFilter beside pybloom-live: speed, size and the error rate really reached.

pip install pybloom-live && python benchmarks/bloom.py
"""

import time

import pybloom_live

from spiderkit import BloomFilter

KEYS = 200_000
ROUNDS = 5


def urls(name: str, count: int) -> list[str]:
    return [f"https://host{n % 997}.example/{name}/article-{n}.html" for n in range(count)]


def adds_a_second(kind: type, keys: list[str]) -> float:
    add = kind(len(keys), 0.001).add
    start = time.process_time()
    for key in keys:
        add(key)
    return len(keys) / (time.process_time() - start)


def main() -> None:
    keys, strangers = urls("known", KEYS), urls("unknown", 2 * KEYS)
    rounds = [
        (adds_a_second(BloomFilter, keys), adds_a_second(pybloom_live.BloomFilter, keys))
        for _ in range(ROUNDS)
    ]
    ours, theirs = map(max, zip(*rounds, strict=True))
    print(f"adds a CPU-second at 0.1%: {ours:,.0f}, pybloom-live {theirs:,.0f}")
    print(f"ratio: {ours / theirs:.1f}\n")

    print(f"{'asked':>8} {'filled':>7} {'measured':>9} {'bits a key':>11}")
    for error_rate in (0.1, 0.01, 0.001, 0.0001):
        for overfill in (1, 15):
            bloom = BloomFilter(KEYS // overfill, error_rate)
            for key in keys:
                bloom.add(key)
            measured = sum(key in bloom for key in strangers) / len(strangers)
            bits = 8 * len(bloom.to_bytes()) / KEYS
            print(f"{error_rate:8.2%} {overfill:6}x {measured:9.4%} {bits:11.1f}")


if __name__ == "__main__":
    main()
