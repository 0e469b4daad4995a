#!/usr/bin/env bash
# The target runner. Cargo gives it a whole test binary to run, and nextest one test at a time.
home=${0%/helpers/*}
. "$home/shim.sh"

binary=$1
IFS=$'\n' read -rd '' -a program <<<"$ROLEBOUND_CARGO_RUNNER"
program+=("$binary")
shift
folder=$ROLEBOUND_CARGO_RECORDS/${binary##*/}
whole=$folder/whole
again=$ROLEBOUND_CARGO_AGAIN

# A test that runs cargo itself is left alone.
unset ROLEBOUND_CARGO_AGAIN "$ROLEBOUND_CARGO_VARIABLE"
[ -z "$ROLEBOUND_CARGO_VALUE" ] || export "$ROLEBOUND_CARGO_VARIABLE=$ROLEBOUND_CARGO_VALUE"

[ -e "$binary.d" ] || exec "${program[@]}" "$@" # A doctest, which rustdoc reports.
[ -e "$whole.errors" ] && exit                  # It was built empty.
[[ $ROLEBOUND_CARGO_TOOL == test && " $* " == *" --list "* ]] && exec "${program[@]}" "$@"
mkdir -p "$folder"
[ -e "$whole.sources" ] || cp "$binary.d" "$whole.sources"

# run RECORD ARGUMENT…: run the binary, unless the visible run has done so.
run() {
    local record=$1
    shift
    if [[ -n $again && -e $record.seen ]]; then
        cat "$record.out" && cat "$record.err" >&2
        exit "$(cat "$record.status" || echo 1)"
    fi
    [ -n "$again" ] || : >"$record.seen"
    recorded "$record" "${program[@]}" "$@"
}

# record_of TEST: name its record, as `record`. A test's name need not be fit for a file's.
record_of() {
    local plain=${1//[^A-Za-z0-9]/_} sum
    sum=$(cksum <<<"$1")
    record=$folder/${plain:0:100}-${sum%% *}
    echo "$1" >"$record.name"
}

if [[ $ROLEBOUND_CARGO_TOOL == nextest ]]; then
    if [[ " $* " == *" --list "*"--ignored "* ]]; then
        "${program[@]}" "$@" | tee "$whole.ignored"
        exit "${PIPESTATUS[0]}"
    fi
    [[ $1 == --exact ]] || exec "${program[@]}" "$@"
    record_of "$2"
    run "$record" "$@"
    end_as $?
fi

run "$whole" "$@"
status=$?
grep -aqE '^running [0-9]+ tests?$' "$whole.out" || end_as "$status" # It has a harness of its own.
{
    # With -q or --nocapture, its output does not say which tests passed.
    "${program[@]}" "$@" --list >"$whole.list"
    "${program[@]}" "$@" --list --ignored >"$whole.ignored"

    # One test has ended the process. Each that had not passed is run alone, out of sight.
    if ((status)) && ! tail -n 5 "$whole.out" | grep -aq '^test result: '; then
        grep -vxFf "$whole.ignored" "$whole.list" | sed -n 's/: test$//p' | while read -r test; do
            grep -aqxF "test $test ... ok" "$whole.out" && continue
            record_of "$test"
            recorded "$record" "${program[@]}" --exact "$test" --include-ignored </dev/null
        done
    fi
} &>/dev/null
end_as "$status"
