# Copy this to .github/workflows/ in the repository that holds your stacks.
name: review
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
concurrency:
  group: review-${{ github.event.pull_request.number }}
permissions:
  contents: read

jobs:
  # Has the cloud's credentials, and cannot write to the pull request.
  preview:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        stack: [staging, production]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: pulumi/actions@v6
      # Your project's requirements, with pulumi-onchange[policy] among them.
      - run: pip install -r requirements.txt
      - name: Preview
        env:
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          STACK: ${{ matrix.stack }}
        # The next job reports a blocked change, a violation or a failure, and fails for it.
        # Where a policy group already runs the pack, leave out the export and --policy-pack.
        run: |
          onchange policy export onchange-pack
          onchange review --stack "$STACK" --refresh --policy-pack onchange-pack --save preview.json || true
      # Whoever can read the repository can read this file. Mark private user data as a secret.
      - uses: actions/upload-artifact@v4
        with:
          name: preview-${{ matrix.stack }}
          path: preview.json
          retention-days: 1

  # Can write to the pull request, and has no credentials.
  comment:
    needs: preview
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    strategy:
      fail-fast: false
      matrix:
        stack: [staging, production]
    steps:
      # The gate and the catalogs come from the base branch's onchange.yaml, so a pull request cannot loosen them.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
      # The pull request's code made this, so it goes where it cannot overwrite those files.
      - uses: actions/download-artifact@v4
        continue-on-error: true
        with:
          name: preview-${{ matrix.stack }}
          path: ${{ runner.temp }}/saved
      # Name the repository and commit that you install pulumi-onchange from.
      - uses: OWNER/pulumi-onchange@main
        with:
          stack: ${{ matrix.stack }}
          preview: ${{ runner.temp }}/saved/preview.json
