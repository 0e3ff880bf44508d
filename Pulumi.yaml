name: onchange-examples
description: One example stack for each component
main: stacks/
stackConfigDir: stacks
# No virtualenv option: CLI 3.125 would look for it under `main` when it starts a dynamic provider.
runtime: python
