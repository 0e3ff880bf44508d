"""Reports what a preview really does to each machine."""
