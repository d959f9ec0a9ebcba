# For pre-commit and prek; see docs/teams.md. The hook names no stages, whose names differ between releases of pre-commit,
# and tells them apart by their variables. Outside git, as in `pre-commit run --all-files`, there is nothing to judge.
- id: branch-guard
  name: branch-guard
  description: Hold commits and pushes to the policy in .branch-guard.jsonc
  language: golang
  entry: &judge |
    sh -c '
    if [ -n "$PRE_COMMIT_REMOTE_BRANCH" ]; then
      echo "${PRE_COMMIT_LOCAL_BRANCH:-HEAD} ${PRE_COMMIT_TO_REF:-HEAD} $PRE_COMMIT_REMOTE_BRANCH ${PRE_COMMIT_FROM_REF:-0}" |
        branch-guard hook pre-push "$PRE_COMMIT_REMOTE_NAME" "$PRE_COMMIT_REMOTE_URL"
    elif [ -n "$GIT_INDEX_FILE" ]; then
      branch-guard hook pre-commit
    fi'
  always_run: true
  pass_filenames: false

- id: branch-guard-system
  name: branch-guard
  description: The same, with the branch-guard on PATH
  language: system
  entry: *judge
  always_run: true
  pass_filenames: false
