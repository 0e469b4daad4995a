#!/usr/bin/env bash
# Stands in for `cargo`, and has it, or nextest, start each test binary through cargo-test.sh.
home=${0%/bin/cargo}
. "$home/shim.sh"
leave_path "$home/bin"
in_project || exec cargo "$@"

toolchain=() before=()
[[ $1 == +* ]] && toolchain=("$1") && shift
while [[ $1 == -* ]]; do
    [[ $1 =~ ^(--color|--config|-C|-Z)$ ]] && before+=("$1") && shift
    before+=("$1") && shift
done
cargo=(cargo "${toolchain[@]}" "${before[@]}")
(($#)) || exec "${cargo[@]}"

# Only cargo knows which files its settings come from, and only this unstable command tells.
config() { RUSTC_BOOTSTRAP=1 cargo "${toolchain[@]}" -Zunstable-options config get "$@" 2>/dev/null; }
settings=$(config)

# setting KEY: its words, one a line. It may be a string or an array.
setting() {
    local line
    line=$(grep -F -- "$1 = " <<<"$settings" | grep -v '^#') || return
    line=${line#"$1 = "}
    if [[ $line == \[* ]]; then
        sed -E "s/^\[|\]$//g; s/([\"']), ([\"'])/\1 \2/g" <<<"$line" | xargs printf '%s\n'
    else
        xargs printf '%s\n' <<<"$line" | tr -s ' ' '\n'
    fi
}

# Cargo trusts modification times, so in a shared target folder one copy of a project would be given
# another's build. It keeps builds apart by the path of this wrapper, which is this copy's alone.
if [ -z "$RUSTC_WORKSPACE_WRAPPER$(setting build.rustc-workspace-wrapper)" ]; then
    export RUSTC_WORKSPACE_WRAPPER=$home/helpers/rolebound-cargo-rustc
fi

# From the run before this one, take the built dependencies and rustc's own cache, which goes by
# content. Cargo does not see every input of the repository's packages, so those are built anew.
reuse_earlier_build() {
    local earlier=$ROLEBOUND_EARLIER_CACHES/target target=$ROLEBOUND_ROOT/target top part name
    [[ -d $earlier/debug/.fingerprint && ! -L $earlier/debug && ! -e $target ]] || return
    top=$(git -C "$ROLEBOUND_ROOT" rev-parse --show-toplevel) || return
    mkdir "$earlier/kept" || return # Only one cargo gets past this.
    for part in .fingerprint build deps incremental; do
        [ -L "$earlier/debug/$part" ] || mv "$earlier/debug/$part" "$earlier/kept"
    done
    while read -r name; do
        rm -rf "$earlier"/kept/{.fingerprint,build}/"$name"-???????????????? \
            "$earlier/kept/deps/lib${name//-/_}"{-????????????????,}.* || return
    done < <(find "$top" -name Cargo.toml -exec cat {} + |
        sed -nE "s/.*name[\"']? *= *[\"']+([[:alnum:]_-]+).*/\1/p")
    mkdir "$target" && mv "$earlier/CACHEDIR.TAG" "$target" && mv "$earlier/kept" "$target/debug"
}
reuse_earlier_build 2>/dev/null

if [[ $(setting "alias.$1") =~ ^(test|nextest)($|[[:space:]]) ]]; then
    IFS=$'\n' read -rd '' -a words < <(setting "alias.$1")
    set -- "${words[@]}" "${@:2}"
fi
case "$1 $2" in
"test "* | "t "*) tool=test subcommand=("$1") ;;
"nextest run" | "nextest r") tool=nextest subcommand=("$1" "$2") ;;
*) exec "${cargo[@]}" "$@" ;;
esac
shift ${#subcommand[@]}

target=${CARGO_BUILD_TARGET:-$(setting build.target)} manifest=() previous=''
for argument; do
    [[ $previous =~ ^--(target|manifest-path)$ ]] && argument=$previous=$argument
    [[ $argument == --target=* ]] && target=${argument#*=}
    [[ $argument == --manifest-path=* ]] && manifest=("$argument")
    previous=$argument
done
target=${target:-$(cargo "${toolchain[@]}" -vV | sed -n 's/^host: //p')}
variable=CARGO_TARGET_$(printf %s "$target" | tr a-z A-Z | tr -c A-Z0-9 _)_RUNNER

# applies KEY: whether a table such as target.'cfg(unix)' is for the target.
applies() {
    local condition
    condition=$(xargs printf %s <<<"${1#target.}")
    echo "#[cfg(not(all${condition#cfg}))] compile_error!(\"\");" |
        rustc "${toolchain[@]}" - --crate-type lib --target "$target" --emit dep-info \
            -o "$home/probe.d" &>/dev/null
}

# The project's own runner, one word a line. It is kept, inside ours.
own_runner() {
    local key=target.$target table words origin
    [ -z "${!variable}" ] || { tr -s ' ' '\n' <<<"${!variable}" && return; }
    while read -r table && [ -z "$(setting "$key.runner")" ]; do
        applies "$table" && key=$table
    done < <(sed -n 's/^\(target\..cfg(.*\)\.runner = .*/\1/p' <<<"$settings")
    words=$(setting "$key.runner") || return
    origin=$(config --show-origin target | grep -FA1 -- "$key.runner = " | sed -n 's/.* # //p')
    [[ ${words%%$'\n'*} == [^/]*/* ]] && printf %s/ "${origin%%/.cargo/config*}"
    echo "$words"
}

new_record "$home/$tool/commands" || exec "${cargo[@]}" "${subcommand[@]}" "$@"
cargo "${toolchain[@]}" locate-project --workspace --message-format plain "${manifest[@]}" \
    >"$record.manifest" 2>/dev/null
export ROLEBOUND_CARGO_RUNNER=$(own_runner) ROLEBOUND_CARGO_TOOL=$tool
export ROLEBOUND_CARGO_RECORDS=$home/$tool/binaries/${record##*/}
export ROLEBOUND_CARGO_VARIABLE=$variable ROLEBOUND_CARGO_VALUE=${!variable}
export "$variable=rolebound-cargo-test" PATH=$PATH:$home/helpers

# Cargo names the runner when a binary crashes, and nextest when it starts.
without_our_runner() {
    local line own=${ROLEBOUND_CARGO_RUNNER//$'\n'/ }
    while IFS= read -r line; do
        [[ $line == *"using target runner"*rolebound-cargo-test* ]] && continue
        printf '%s\n' "${line/rolebound-cargo-test /${own:+$own }}"
    done
    printf %s "$line"
}
show_err=without_our_runner
recorded "$record" "${cargo[@]}" "${subcommand[@]}" "$@"
status=$?

# Cargo stops at the first target that fails, and with -q it names no doctest. So it is run again,
# out of sight, and carries on. Test binaries that have run already are not started again.
if ((status > 0 && status < 128)) || grep -aqE '^[.i]+( [0-9]+/[0-9]+)?$' "$record.out"; then
    arguments=()
    while (($#)); do
        case $1 in
        --max-fail | --format) shift ;;
        -q | --quiet | --no-fail-fast | --fail-fast | --ff | --nff | --max-fail=* | --format=*) ;;
        *) arguments+=("$1") ;;
        esac
        shift
    done
    again=()
    for argument in "${cargo[@]}"; do [[ $argument =~ ^(-q|--quiet)$ ]] || again+=("$argument"); done
    ROLEBOUND_CARGO_AGAIN=1 CARGO_TERM_QUIET=false \
        "${again[@]}" "${subcommand[@]}" --no-fail-fast "${arguments[@]}" &>"$record.again" </dev/null
fi
end_as "$status"
