"""The share of a default training's CPU time that goes to its Optuna study, imports included.

python studies/recording.py OUT_FOLDER
"""

import signal
import sys
import time
import traceback
from pathlib import Path

import metaopt

LIBRARIES = {"alembic", "optuna", "optuna_dashboard", "sqlalchemy"}
SAMPLE_SECONDS = 0.005


def main(out):
    last, recording = time.thread_time(), 0.0

    def sample(_, frame):
        """The main thread's time since the last sample goes to where it is now."""
        nonlocal last, recording
        now, frames = time.thread_time(), traceback.walk_stack(frame)
        packages = {each.f_globals.get("__name__", "").partition(".")[0] for each, _ in frames}
        recording += (now - last) * bool(packages & LIBRARIES)
        last = time.thread_time()

    signal.signal(signal.SIGALRM, sample)
    signal.setitimer(signal.ITIMER_REAL, SAMPLE_SECONDS, SAMPLE_SECONDS)
    metaopt.train("knapsack", out, jobs=1)
    signal.setitimer(signal.ITIMER_REAL, 0)
    total = time.process_time()
    print(f"{recording:.2f} of {total:.1f} CPU seconds: {recording / total:.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
