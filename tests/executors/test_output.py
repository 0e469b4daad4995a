import random

from rolebound.executors._output import Capture


def test_however_it_arrives_the_start_and_end_are_kept_within_the_limit():
    rng = random.Random(0)
    for limit in range(200):
        capture, whole = Capture(limit), b""
        for _ in range(rng.randrange(12)):
            capture.add(chunk := rng.randbytes(rng.randrange(90)))
            whole += chunk
        assert capture.truncated == (len(whole) > limit)
        start, _, end = capture.value().partition(b"\n[... cut from %d bytes ...]\n" % len(whole))
        if not end:
            start, end = start[: limit // 2], start[limit // 2 :]
        assert whole.startswith(start)
        assert whole.endswith(end)
        assert len(capture.value()) == min(limit, len(whole))
