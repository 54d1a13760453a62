"""What the commands share in printing."""

import json
from typing import Any

from tellapart._base.saved import jsonable


def print_json(result: Any) -> None:
    print(json.dumps(jsonable(result), indent=2, allow_nan=False))
