"""How long the reader takes to load, and to read the development questions of 20 to 30 words."""

import statistics
import time

WORDS = range(20, 31)


def main() -> None:
    started = time.perf_counter()
    from geovec.query.reader import Reader

    reader = Reader.load()
    print(f"import and load: {time.perf_counter() - started:.2f} s")
    from geovec_train.reader.corpus.files import DEVELOPMENT, read_places

    firsts, rest = [], []
    for place in read_places(DEVELOPMENT):
        seconds = []
        for question in (one.text for one in place.questions if len(one.text.split()) in WORDS):
            started = time.perf_counter()
            reader.read(question, place.catalogue)
            seconds.append(time.perf_counter() - started)
        firsts.append(seconds[0])
        rest += seconds[1:]
    print(f"the very first: {firsts[0]:.2f} s; first on a new catalogue: median {statistics.median(firsts[1:]):.2f} s")
    slow = statistics.quantiles(rest, n=20)[-1]
    print(f"{len(rest)} others: median {statistics.median(rest):.3f} s, 95 in 100 under {slow:.2f} s")


if __name__ == "__main__":
    main()
