# SPDX-License-Identifier: MIT
"""The traces that the page's tests share."""

from story import HOG, LOADER, RENDER, WORKER, Story


def preempt(story: Story, ms: float) -> None:
    story.switch(RENDER, RENDER, HOG)
    story.wait(ms)
    story.switch(RENDER, HOG, RENDER)


def troubled(path: str = "textures/level1.pak", name: str = "loader") -> Story:
    """Frames 20, 61 and 102 are late."""
    s = Story()
    s.thread(LOADER, name)
    with s.one_frame():
        s.wait(10)
        with s.span("katra_zone", WORKER, "named", key=name), \
                s.span("sync_wait", RENDER, "sync", kind=1):
            with s.blocked(by=LOADER):
                s.fault(80, LOADER, path)
    with s.one_frame():
        s.wait(10)
        s.sleep(40)
    with s.one_frame():
        s.wait(10)
        preempt(s, 60)
    return s


def mixed() -> Story:
    """Every 40th frame from 20 to 300 is late, each more so: by turns a sleep, and preempted."""
    s = Story()
    for number in range(320):
        s.wait(10)
        if number % 80 == 20:
            s.sleep(40 + number / 10)
        elif number % 80 == 60:
            preempt(s, 40 + number / 10)
        s.present()
    return s
