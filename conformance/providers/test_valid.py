import pytest

from conformance.providers.valid import true_path


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ('expected mode to be one of ["GOVERNANCE" "COMPLIANCE"], got first', "rule.mode"),
        ("expected length of rule.0.mode to be in the range (8 - 9), got first", "rule.mode"),
        ("invalid value for rule.0.mode (must be a word)", "rule.mode"),
        ("expected value to be at least (3), got 2", "rule.days"),
        ("a number is required", "rule.days"),
    ],
)
def test_a_complaint_is_about_the_input_that_its_text_names(text, path):
    assert true_path("rule.days", text, ["rule.days", "rule.mode"]) == path
