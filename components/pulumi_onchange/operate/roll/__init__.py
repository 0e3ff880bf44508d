"""`onchange roll`: gives chosen members their deferred changes."""
