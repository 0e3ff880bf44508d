name: onchange review
description: Shows on the pull request what a Pulumi preview really does to each machine.
branding:
  icon: refresh-cw
  color: purple
inputs:
  stack:
    description: The stack. Each stack keeps one comment.
    required: true
  work-dir:
    description: The folder with Pulumi.yaml.
    default: .
  policy-pack:
    description: A local policy pack to run.
    default: ""
  policy-pack-config:
    description: That pack's config file.
    default: ""
  fail-on:
    description: Fail at this effect or worse. By default, what can take a machine down, lose data or fail is blocked.
    default: ""
  no-gate:
    description: Turn the default gate off.
    default: "false"
  config:
    description: An onchange.yaml, if it is not the one beside Pulumi.yaml. Take it from the base branch.
    default: ""
  refresh:
    description: Read the cloud's state first.
    default: "false"
  preview:
    description: A file from `onchange review --save`. With it, no preview runs and no cloud credentials are needed.
    default: ""
  github-token:
    description: A token that can write to pull requests.
    default: ${{ github.token }}
runs:
  using: composite
  steps:
    - name: Install onchange
      shell: bash
      run: |
        if ! command -v onchange > /dev/null; then
          python3 -m venv "$RUNNER_TEMP/onchange"
          "$RUNNER_TEMP/onchange/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
        fi
    - name: Review
      shell: bash
      working-directory: ${{ inputs.work-dir }}
      env:
        GITHUB_TOKEN: ${{ inputs.github-token }}
        ONCHANGE_STACK: ${{ inputs.stack }}
        ONCHANGE_WORK_DIR: ${{ inputs.work-dir }}
        ONCHANGE_PACK: ${{ inputs.policy-pack }}
        ONCHANGE_PACK_CONFIG: ${{ inputs.policy-pack-config }}
        ONCHANGE_FAIL_ON: ${{ inputs.fail-on }}
        ONCHANGE_NO_GATE: ${{ inputs.no-gate }}
        ONCHANGE_SETTINGS: ${{ inputs.config }}
        ONCHANGE_REFRESH: ${{ inputs.refresh }}
        ONCHANGE_PREVIEW: ${{ inputs.preview }}
      run: |
        flags=(--github "--stack=$ONCHANGE_STACK" "--comment-key=$ONCHANGE_WORK_DIR:$ONCHANGE_STACK")
        [ -z "$ONCHANGE_PACK" ] || flags+=("--policy-pack=$ONCHANGE_PACK")
        [ -z "$ONCHANGE_PACK_CONFIG" ] || flags+=("--policy-pack-config=$ONCHANGE_PACK_CONFIG")
        [ -z "$ONCHANGE_FAIL_ON" ] || flags+=("--fail-on=$ONCHANGE_FAIL_ON")
        [ -z "$ONCHANGE_SETTINGS" ] || flags+=("--config=$ONCHANGE_SETTINGS")
        [ -z "$ONCHANGE_PREVIEW" ] || flags+=("--preview=$ONCHANGE_PREVIEW")
        switch() {
          case "$2" in
            true | True | TRUE) flags+=("--$1") ;;
            false | False | FALSE | "") ;;
            *) echo "error: the input $1 must be true or false." >&2; exit 2 ;;
          esac
        }
        switch refresh "$ONCHANGE_REFRESH"
        switch no-gate "$ONCHANGE_NO_GATE"
        "$(command -v onchange || echo "$RUNNER_TEMP/onchange/bin/onchange")" review "${flags[@]}"
