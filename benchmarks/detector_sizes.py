"""Print the n that each loss's minimax detector needs, on the cases of tests/reference/sample-sizes.json."""

import json
from pathlib import Path

from tests.detectors.sizes import LOSSES, sizes_of

CASES = Path(__file__).resolve().parents[1] / "tests" / "reference" / "sample-sizes.json"


def main():
    columns = "floor", "default", *LOSSES, "published"
    print(f"| case | risk | {' | '.join(columns)} |\n|---|{'--:|' * (len(columns) + 1)}")
    for case in json.loads(CASES.read_text())["cases"]:
        for risk in (0.05, 0.01):
            sizes = sizes_of(case, risk)
            print(f"| {case['name']} | {risk:.0%} | {' | '.join(f'{sizes[name]:,}' for name in columns)} |")


if __name__ == "__main__":
    main()
