description: Every machine states what a changed image, user data or shape does to it.
version: 0.3.0
runtime:
  name: python
  options:
    toolchain: pip
    virtualenv: ../.venv
