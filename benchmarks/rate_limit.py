"""270 judged episodes against a server that allows N requests a second and sends no hints."""

import sys
from collections import deque

from benchmarks.common import RUN, bench, measure
from tests.support.endpoint import error


def trial(allowed: int, *flags: object) -> None:
    """Print the share refused, and the time from first request to last against the ideal."""
    taken: deque[float] = deque(maxlen=allowed)
    refused = []

    def limited(behaviour):
        def answer(request):
            if len(taken) == allowed and request.at - taken[0] < 1:
                refused.append(request)
                return error(429)
            taken.append(request.at)
            return behaviour(request)

        return answer

    with bench(latency=0.05, wrap=limited) as server:
        measure(*RUN, *flags)
    sent = server.requests
    ratio = (sent[-1].at - sent[0].at) / ((len(sent) - len(refused)) / allowed)
    print(
        f"{allowed} a second, {' '.join(map(str, flags)) or 'no --rpm'}: {len(refused)} of "
        f"{len(sent)} refused ({len(refused) / len(sent):.1%}), {ratio:.2f} times the ideal time"
    )


if __name__ == "__main__":
    for allowed in map(int, sys.argv[1:] or ["20"]):
        trial(allowed, "--rpm", 60 * allowed)
        trial(allowed)
