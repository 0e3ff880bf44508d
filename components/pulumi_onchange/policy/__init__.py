"""The CrossGuard pack. Its rules are plain Python over the catalog."""
