"""Tasks, an event and a pause through Python's ittapi."""

import time

import ittapi


def work(name, seconds):
    start = time.thread_time()
    while time.thread_time() < start + seconds:
        sum(range(10_000))
    print("truth", name, time.thread_time() - start)


@ittapi.task
def decorated():
    work("decorated", 0.1)


ittapi.thread_set_name("interpreter")
with ittapi.task("outer", domain="script"):
    work("outer", 0.2)
    decorated()
with ittapi.event("event"):
    work("event", 0.1)
with ittapi.paused_region(), ittapi.task("paused"):
    work("paused", 0.1)
