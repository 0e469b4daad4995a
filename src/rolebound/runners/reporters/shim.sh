# What the shims share. Each sets `home`, its folder in the exchange, and then reads this.
# They are written for bash 3.2, which macOS has.

# leave_path FOLDER: take it off PATH.
leave_path() {
    PATH=:$PATH:
    while [[ $PATH == *":$1:"* ]]; do PATH=${PATH/":$1:"/:}; done
    PATH=${PATH#:}
    PATH=${PATH%:}
}

# Whether this is the project's folder, or one inside or around it, and no test's temporary one.
in_project() {
    local here
    here=$(pwd -P)/
    [[ $here == "$ROLEBOUND_ROOT"/* || $ROLEBOUND_ROOT/ == "$here"* ]]
}

# new_record FOLDER: claim the next name in it, as `record`, and note the working folder there.
new_record() {
    local count
    mkdir -p "$1" || return
    count=$(ls "$1" | grep -c '\.folder$')
    while printf -v record '%s/%06d' "$1" $((count++)); do
        (set -C && pwd -P >"$record.folder") 2>/dev/null && return
        [ -e "$record.folder" ] || return
    done
}

# recorded RECORD COMMAND…: run it, and keep a copy of its output and its exit code.
# What it prints goes through the commands that `show_out` and `show_err` name, if they are set.
recorded() {
    local record=$1 status tries=200
    shift
    rm -f "$record".{status,err,outdone,errdone}
    if [ /dev/fd/1 -ef /dev/fd/2 ]; then # One pipe keeps the order of the two streams.
        : >"$record.errdone"
        { (exec "$@") >&3 2>&3 3>&-; } 3> >(copy "$record.out" "${show_out:-$show_err}") 2>/dev/null
    else
        { (exec "$@") >&3 2>&4 3>&- 4>&-; } \
            3> >(copy "$record.out" "$show_out") 4> >(exec 3>&- >&2; copy "$record.err" "$show_err") \
            2>/dev/null
    fi
    status=$?
    # A process that a test left running may hold the pipes open for ever.
    until [[ -e $record.outdone && -e $record.errdone ]] || ((tries-- == 0)); do sleep 0.01; done
    echo "$status" >"$record.status"
    return "$status"
}

copy() {
    if [ -n "$2" ]; then tee "$1" | "$2"; else tee "$1"; fi
    : >"${1}done"
}

# end_as STATUS: exit as the real program did, by a signal if it did.
end_as() {
    if (($1 > 128 && $1 < 144)); then
        ulimit -c 0
        kill -n $(($1 - 128)) $$
    fi
    exit "$1"
}

set +o errexit +o nounset +o noclobber # SHELLOPTS may have been exported.
show_out='' show_err=''
