# SPDX-License-Identifier: MIT
"""Counts a program's presents with MangoHud, from the very first."""

import os
import threading
import time
from pathlib import Path

import ktest

# The least delay that MangoHud offers, counted from when it was loaded.
AUTOSTART_SECONDS = 1
# The first present starts the log, and the second writes its headings.
UNLOGGED_PRESENTS = 2
HEADING_LINES = 3
# The log begins once a thread of MangoHud's has read the sensors, which may be a present earlier or
# later. Programs that count for themselves are compared exactly.
DOUBT = 1


class Log:
    """Run a program with env and under the mangohud command, and then ask for presents()."""

    def __init__(self) -> None:
        self.folder = ktest.scratch()
        config = self.folder / "config"
        self.env = {"MANGOHUD_CONFIGFILE": str(config)}
        os.mkfifo(config)
        threading.Thread(target=self.configure_late, args=[config], daemon=True).start()

    def configure_late(self, config: Path) -> None:
        """MangoHud reads this before the first present, so its delay is over by then."""
        text = (f"autostart_log={AUTOSTART_SECONDS}\noutput_folder={self.folder}\n"
                "log_interval=0\nfps_sampling_period=0\nfps_limit=60\n")
        with open(config, "w") as pipe:
            config.unlink()
            config.write_text(text)
            time.sleep(AUTOSTART_SECONDS * 1.1)
            pipe.write(text)

    def presents(self) -> int:
        logs = [path for path in self.folder.glob("*.csv") if "summary" not in path.name]
        return sum(path.read_text().count("\n") - HEADING_LINES + UNLOGGED_PRESENTS
                   for path in logs)
