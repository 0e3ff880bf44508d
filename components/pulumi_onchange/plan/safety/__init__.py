"""The edits that are refused, because they would lose something that they do not name."""
