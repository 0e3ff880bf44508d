# Include this from .gitlab-ci.yml. Set GITLAB_TOKEN, as a masked variable, to a project access token with the api scope.
review:
  image: pulumi/pulumi-python
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  parallel:
    matrix:
      - STACK: [staging, production]
  resource_group: review-$CI_MERGE_REQUEST_IID-$STACK
  before_script:
    # Your project's requirements, with pulumi-onchange[policy] among them.
    - pip install -r requirements.txt
  script:
    # The gate and the catalogs come from the target branch's onchange.yaml, so a merge request cannot loosen them.
    - base=$(mktemp -d)
    - git fetch origin "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - git archive FETCH_HEAD | tar -x -C "$base"
    # This stands in for the file until the target branch has one. If yours has another name or folder, change the path.
    - touch "$base/onchange.yaml"
    - onchange policy export onchange-pack --config "$base/onchange.yaml"
    - onchange review --gitlab --stack "$STACK" --refresh --policy-pack onchange-pack --config "$base/onchange.yaml"
