# Include this from .gitlab-ci.yml, beside review.gitlab-ci.yml. It applies what was merged, and comments with the result.
.apply:
  image: pulumi/pulumi-python
  stage: deploy
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  # With an environment, the setting "Prevent outdated deployment jobs" keeps an older commit from undoing a newer one.
  environment: $STACK
  resource_group: apply-$STACK
  before_script:
    # Your project's requirements, with pulumi-onchange[policy] among them.
    - pip install -r requirements.txt
  script:
    - mkdir .onchange-job
    - onchange policy export onchange-pack
    # With the flags of the review, so that the token is the same. `apply` is what stops a blocked change.
    - onchange review --stack "$STACK" --refresh --policy-pack onchange-pack --save .onchange-job/preview.json || true
    - onchange accepted --gitlab --stack "$STACK" --preview .onchange-job/preview.json > .onchange-job/accepted
    - |
      set -- --stack "$STACK" --refresh --policy-pack onchange-pack --yes
      if read -r token name < .onchange-job/accepted; then
        set -- "$@" --accept "$token" --accepted-by "$name"
      fi
      status=0
      onchange apply "$@" || status=$?
      echo "$status" > .onchange-job/status
      exit "$status"
  after_script:
    - status=$(cat .onchange-job/status || echo 2)
    - onchange comment --gitlab --stack "$STACK" --preview .onchange-job/preview.json --status "$status"

apply-staging:
  extends: .apply
  variables:
    STACK: staging

apply-production:
  extends: .apply
  needs: [apply-staging]
  variables:
    STACK: production
