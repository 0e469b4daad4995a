name: rolebound verify
description: >-
  Prove that a pull request's checks pass, and that the old tests pass as first written.
  It needs the repository checked out, the checks' tools, and Python 3.10 or later.

inputs:
  base:
    description: The branch or full commit id that the work is to be merged into.
    default: ${{ github.base_ref || github.event.merge_group.base_sha || github.event.before }}
  checks:
    description: Commands that must pass, one to a line. By default, those in the base's settings.
    default: ""
  declare-changed-tests:
    description: Whether to prove and list the old tests that changed with the behaviour.
    default: "true"
  may-change-tests:
    description: Permission to loosen or remove tests or gate files, one name to a line.
    default: ""
  working-directory:
    description: The project's folder.
    default: "."
  token:
    description: For fetching the base. The checks are not given it.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Fetch the base, and the history back to it
      id: base
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
        TOKEN: ${{ inputs.token }}
      run: |
        if [[ $BASE =~ ^0*$ ]]; then
          echo "::error::This event has no base to compare with. Give the input 'base'."
          exit 2
        fi
        if [[ -n $TOKEN ]]; then
          # The empty value drops any header that the checkout left, since two are refused.
          header=http.$GITHUB_SERVER_URL/.extraheader
          login=$(printf 'x-access-token:%s' "$TOKEN" | base64 | tr -d '\n')
          export GIT_CONFIG_COUNT=2 GIT_CONFIG_KEY_0=$header GIT_CONFIG_VALUE_0=
          export GIT_CONFIG_KEY_1=$header GIT_CONFIG_VALUE_1="Authorization: Basic $login"
        fi
        fetch=(git fetch --quiet --no-tags --no-recurse-submodules)
        # A part of the history can give the wrong merge base, so it is fetched whole.
        if [[ $(git rev-parse --is-shallow-repository) == true ]]; then
          fetch+=(--unshallow)
        fi
        "${fetch[@]}" -- origin "$BASE"
        echo "commit=$(git rev-parse 'FETCH_HEAD^{commit}')" >>"$GITHUB_OUTPUT"

    - name: Install rolebound, apart from the project's packages
      shell: bash
      run: |
        python3 -I -m venv "$RUNNER_TEMP/rolebound"
        "$RUNNER_TEMP/rolebound/bin/pip" install --quiet "$GITHUB_ACTION_PATH"

    - name: Verify
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ROLEBOUND_BASE: ${{ steps.base.outputs.commit }}
        ROLEBOUND_CHECKS: ${{ inputs.checks }}
        ROLEBOUND_DECLARE: ${{ inputs.declare-changed-tests }}
        ROLEBOUND_MAY_CHANGE: ${{ inputs.may-change-tests }}
      run: |
        flags=(--base "$ROLEBOUND_BASE")
        case $ROLEBOUND_DECLARE in
          true) flags+=(--declare-changed-tests) ;;
          false) ;;
          *) echo "::error::The input 'declare-changed-tests' must be true or false." && exit 2 ;;
        esac
        while read -r line; do
          [[ -z $line ]] || flags+=("--check=$line")
        done <<<"$ROLEBOUND_CHECKS"
        while read -r line; do
          [[ -z $line ]] || flags+=("--set=may_change_tests=$line")
        done <<<"$ROLEBOUND_MAY_CHANGE"
        "$RUNNER_TEMP/rolebound/bin/rolebound" verify "${flags[@]}"
