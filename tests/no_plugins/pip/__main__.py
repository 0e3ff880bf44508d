"""Pulumi runs `pip list` before each operation to find plugins to download, which the sandbox never does.

Answering at once saves a quarter of the suite's time. The install tests, the demo and the benchmark use real pip.
"""

print("[]")
