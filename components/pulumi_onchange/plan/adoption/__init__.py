"""Members that come from outside a component, by their ids or from raw resources."""
