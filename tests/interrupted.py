"""Runs the CLI, and signals itself just after a function's first call returns.

python -m tests.interrupted SIGKILL hetlink.cypher.bulk.create_edges LIMIT ARGUMENTS...
"""

import os
import signal
import sys
from pkgutil import resolve_name

from hetlink.cli import main
from hetlink.cypher import bulk

if __name__ == "__main__":
    _, signal_name, target, limit, *arguments = sys.argv
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    bulk.BATCH_SIZE, bulk.ONE_TRANSACTION_LIMIT = 100, int(limit)
    owner_name, name = target.rsplit(".", 1)
    owner = resolve_name(owner_name)
    original = getattr(owner, name)

    def call_then_signal(*args, **kwargs):
        result = original(*args, **kwargs)
        os.kill(os.getpid(), getattr(signal, signal_name))
        return result

    setattr(owner, name, call_then_signal)
    sys.argv = ["hetlink", *arguments]
    main()
