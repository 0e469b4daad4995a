#!/usr/bin/env bash
# Runs one package's test binary for `go test -exec`. Only with -test.v does a binary name the tests
# that pass, so that is added, and taken out again from what is shown.
home=${0%/helpers/*}
. "$home/shim.sh"

# Without an -exec, go looks for a program such as go_js_wasm_exec.
own=${ROLEBOUND_GO_EXEC:-$(type -P "go_${GOOS}_${GOARCH}_exec")}
program=()
[ -z "$own" ] || IFS=$'\n' read -rd '' -a program < <(xargs printf '%s\n' <<<"$own")
program+=("$1")
shift
[[ " $* " == *" -test.paniconexit0 "* && " $* " != *" -test.list"* ]] || exec "${program[@]}" "$@"

# A test that runs go itself is left alone.
leave_path "$home/bin"
export GOFLAGS=$ROLEBOUND_GOFLAGS
[ -n "$GOFLAGS" ] || unset GOFLAGS

# Gives what the binary prints without -test.v: the failures, each with its log.
without_verbosity() {
    awk '
    match($0, /=== (RUN|PAUSE|CONT|NAME|ATTR|ARTIFACTS) /) {
        printf "%s", substr($0, 1, RSTART - 1)
        split(substr($0, RSTART), words, " ")
        test = words[3]; logging = 0
        if (words[2] == "RUN") logs[test] = ""
        next
    }
    match($0, / *--- (PASS|FAIL|SKIP): [^ ]+ \(/) {
        printf "%s", substr($0, 1, RSTART - 1)
        line = substr($0, RSTART); test = ""; logging = 0
        split(line, words, " ")
        if (words[2] != "FAIL:") next
        print line
        count = split(logs[words[3]], lines, "\n")
        for (i = 1; i < count; i++) print substr(line, 1, index(line, "-") - 1) lines[i]
        next
    }
    test != "" && (/^    [^ ]+\.go:[0-9]+: / || (logging && /^        /)) {
        logs[test] = logs[test] $0 "\n"; logging = 1
        next
    }
    { logging = 0; print; fflush() }'
}

pattern=. options=() previous=''
for argument; do
    [[ $argument == -test.run=* ]] && pattern=${argument#*=}
    [[ $previous == -test.run ]] && pattern=$argument
    [[ $argument =~ ^-test\.v(=true|=test2json)?$ ]] && verbose=yes
    [[ $argument =~ ^-test\.(bench|fuzz|skip)= || $argument == -test.failfast* ]] && special=yes
    previous=$argument
done
if [[ $pattern == . && -n $ROLEBOUND_GO_RUN ]]; then
    pattern=$ROLEBOUND_GO_RUN options=("-test.run=$pattern")
fi
[ -n "$verbose" ] || options+=(-test.v=true) show_out=without_verbosity

new_record "$home/packages" || exec "${program[@]}" "$@"
[ -z "$ROLEBOUND_GO_COMMAND" ] || : >"$ROLEBOUND_GO_COMMAND.ran"
recorded "$record" "${program[@]}" "${options[@]}" "$@"
status=$?

was_cut_short() { ! grep -aqE $'^\x16?(PASS|FAIL)$' "$1"; }

# The tests that have ended, and the one that was running when each attempt did.
dealt_with() {
    local log
    for log in "$record".out "$record".more*; do
        grep -aoE -e '--- (PASS|FAIL|SKIP): [^ /]+ ' "$log"
        grep -aoE '=== (RUN|CONT|NAME) +[^ /]+' "$log" | tail -n 1
    done 2>/dev/null | awk '{ print $3 }'
}

# A panic ends the binary. The tests that it kept from running are run now, out of sight.
if was_cut_short "$record.out" && grep -aq '=== RUN' "$record.out"; then
    "${program[@]}" "$@" "-test.list=${pattern%%/*}" 2>/dev/null |
        grep -aE '^(Test|Example|Fuzz)[^ ]*$' >"$record.list"
    [[ $status == 0 || -n $special || $pattern == */* ]] && end_as "$status"
    log=$record.out
    for attempt in 1 2 3 4 5 6 7 8 9; do
        was_cut_short "$log" && ! grep -aq '^panic: test timed out' "$log" || break
        rest=$(grep -vxFf <(dealt_with) "$record.list" | paste -sd '|' -)
        [ -n "$rest" ] || break
        log=$record.more$attempt
        { "${program[@]}" "$@" -test.v=true "-test.run=^($rest)\$" >"$log" 2>&1; } 2>/dev/null
        [ $? != 0 ] || ! was_cut_short "$log" || rm "$log"
    done
fi
end_as "$status"
