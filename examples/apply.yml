# Copy this to .github/workflows/, beside review.yml. It applies what was merged, and comments with the result.
name: apply
on:
  push:
    branches: [main]
concurrency:
  group: apply
permissions:
  contents: read
  pull-requests: write

jobs:
  apply:
    runs-on: ubuntu-latest
    strategy:
      # One stack at a time, and none after one that fails.
      max-parallel: 1
      matrix:
        stack: [staging, production]
    environment: ${{ matrix.stack }}
    env:
      STACK: ${{ matrix.stack }}
    steps:
      - uses: actions/checkout@v4
      - name: Refuse to go back to an older commit
        if: github.run_attempt > 1
        run: |
          if [ "$(git ls-remote origin "$GITHUB_REF" | cut -f 1)" != "$GITHUB_SHA" ]; then
            echo "error: the branch has newer commits, which this run would undo. Run the newest again." >&2
            exit 1
          fi
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: pulumi/actions@v6
      # Your project's requirements, with pulumi-onchange[policy] among them.
      - run: pip install -r requirements.txt
      - name: Preview
        env:
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
        # With the flags of review.yml, so that the token is the same. `apply` is what stops a blocked change.
        run: |
          onchange policy export onchange-pack
          onchange review --stack "$STACK" --refresh --policy-pack onchange-pack --save "$RUNNER_TEMP/preview.json" || true
      - name: Find who accepted it
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: onchange accepted --github --stack "$STACK" --preview "$RUNNER_TEMP/preview.json" > "$RUNNER_TEMP/accepted"
      - name: Apply
        env:
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
        run: |
          flags=(--stack "$STACK" --refresh --policy-pack onchange-pack --yes)
          if read -r token name < "$RUNNER_TEMP/accepted"; then
            flags+=(--accept "$token" --accepted-by "$name")
          fi
          status=0
          onchange apply "${flags[@]}" || status=$?
          echo "$status" > "$RUNNER_TEMP/status"
          exit "$status"
      - name: Comment with the result
        if: always()
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          status=$(cat "$RUNNER_TEMP/status" || echo 2)
          onchange comment --github --stack "$STACK" --preview "$RUNNER_TEMP/preview.json" --status "$status"
