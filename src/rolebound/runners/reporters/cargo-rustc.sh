#!/usr/bin/env bash
# Compiles one of the workspace's targets. In the run that nobody sees, a test target or an example
# that does not compile has its errors recorded and is built empty, so that the others can run.
[ -n "$ROLEBOUND_CARGO_AGAIN" ] || exec "$@"

previous=''
for argument; do
    [[ $previous == --crate-name ]] && name=$argument
    [[ $previous == --out-dir ]] && folder=$argument
    [[ $argument == extra-filename=* ]] && name=$name${argument#*=}
    [[ $argument == *.rs && -z $source ]] && source=$argument
    previous=$argument
done
[[ " $* " == *" --test "* || " $* " == *" --cfg test "* || $folder == */examples ]] || exec "$@"

record=$ROLEBOUND_CARGO_RECORDS/$name/whole
mkdir -p "${record%/*}"
if "$@" 2>"$record.errors"; then
    cat "$record.errors" >&2
    exec rm "$record.errors"
fi
cp "$folder/$name.d" "$record.sources" || echo "$name: $source" >"$record.sources"

# Its source is deleted at once, so cargo will never take the empty build to be up to date.
empty=${record%/*}/empty.rs
echo 'fn main() {}' >"$empty"
arguments=()
for argument; do
    [[ $argument == "$source" ]] && argument=$empty
    arguments+=("$argument")
done
"${arguments[@]}" --cap-lints allow
status=$?
rm "$empty"
exit $status
