"""The demo, the benchmark and the recorder of the docs' samples. They run from a checkout."""
