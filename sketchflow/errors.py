"""How programs end on bad input: one line, no traceback."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from safetensors import SafetensorError


@contextmanager
def one_line_errors(program: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError, FloatingPointError, SafetensorError) as error:
        sys.exit(f"{program}: {' '.join(str(error).split())}")
    except KeyboardInterrupt:
        sys.exit(130)
