"""Time every feature through the window, the command line and the API.

python -m scripts.benchmarks [--data FOLDER] [--full] [TOPIC...]
"""

import argparse
import subprocess
import sys

TOPICS = {
    "step": ["--data"],
    "playback": ["--data"],
    "window": ["--data", "--full"],
    "scale": ["--data", "--full"],
    "regions": [],
    "analyze": ["--data", "--full"],
    "gaze": [],
    "evaluation": ["--data"],
}
"""The options that each takes."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", help=", ".join(TOPICS))
    parser.add_argument("--data", help="the folder of public data; without it, material is drawn")
    parser.add_argument("--full", action="store_true", help="the largest inputs too, which takes an hour")
    arguments = parser.parse_args()
    given = {
        "--data": ["--data", arguments.data] * bool(arguments.data),
        "--full": ["--full"] * arguments.full,
    }
    failures = 0
    for topic in arguments.topics or TOPICS:
        print(f"\n## {topic}\n", flush=True)
        options = [word for option in TOPICS[topic] for word in given[option]]
        failures += bool(subprocess.call([sys.executable, "-m", f"scripts.benchmarks.{topic}", *options]))
    sys.exit(failures)


if __name__ == "__main__":
    main()
