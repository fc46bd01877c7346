"""The processor time that the question reader takes to load, and to read each of its development wordings."""

import statistics
import time


def main() -> None:
    started = time.process_time()
    from geovec.query.reader import Reader

    reader = Reader.load()
    print(f"import and load: {time.process_time() - started:.2f} s")
    from geovec_train.reader.development import TOWN, wordings

    seconds = []
    for question, _ in wordings():
        started = time.process_time()
        reader.read(question, TOWN)
        seconds.append(time.process_time() - started)
    first, *rest = seconds
    print(f"first question: {first:.3f} s; the rest: median {statistics.median(rest):.3f} s, slowest {max(rest):.3f} s")


if __name__ == "__main__":
    main()
