"""Run a command, then print its peak resident memory and what it wrote to disk, in bytes.

A child inherits its parent's peak, so a small process has to stand between the benchmark and the command.
"""

import os
import sys

_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
print(usage.ru_oublock * 512)
sys.exit(os.waitstatus_to_exitcode(status))
