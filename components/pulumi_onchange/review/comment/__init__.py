"""Posts a report on a pull request, and reads the labels that accept it."""
