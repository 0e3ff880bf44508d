"""What every other package uses: errors, paths, URNs, YAML and the product's words. It imports none of them."""
