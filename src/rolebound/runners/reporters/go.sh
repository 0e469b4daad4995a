#!/usr/bin/env bash
# Stands in for `go`, and has it start each test binary through go-test.sh.
# GOFLAGS is set only here: set for the whole check, it would displace a Makefile's own.
home=${0%/bin/go}
. "$home/shim.sh"
leave_path "$home/bin"

subcommand=$1
[[ $1 == -C ]] && subcommand=$3
[[ $1 == -C=* ]] && subcommand=$2
# `go run` and `go tool` may start gotestsum or mage, and put the real go first on its PATH.
[[ $subcommand =~ ^(test|run|tool)$ ]] && in_project || exec go "$@"

flags=$(go env GOFLAGS 2>/dev/null) || exec go "$@"
export ROLEBOUND_GOFLAGS=$GOFLAGS ROLEBOUND_GO_EXEC=''
export GOFLAGS="$flags -exec=rolebound-go-test" PATH=$PATH:$home/helpers

# The project's own -exec is kept, inside ours.
quoted="['\"]--?exec=([^'\"]*)" plain='(^| )--?exec=([^ ]*)'
[[ $flags =~ $plain ]] && ROLEBOUND_GO_EXEC=${BASH_REMATCH[2]}
[[ $flags =~ $quoted ]] && ROLEBOUND_GO_EXEC=${BASH_REMATCH[1]}
[[ $subcommand == test ]] || exec go "$@"
arguments=()
while (($#)) && [[ $1 != -args ]]; do
    case $1 in
    -exec | --exec) ROLEBOUND_GO_EXEC=$2 && shift ;;
    -exec=* | --exec=*) ROLEBOUND_GO_EXEC=${1#*=} ;;
    *) arguments+=("$1") ;;
    esac
    shift
done

new_record "$home/commands"
export ROLEBOUND_GO_COMMAND=$record
recorded "$record" go "${arguments[@]}" "$@"
end_as $?
