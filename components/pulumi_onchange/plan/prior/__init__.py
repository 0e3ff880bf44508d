"""What the last update left: the state, the record, and which resource is which child now."""
