#!/usr/bin/env bash
# limits.sh GRAPH FOLDER: measures how much a detector leans on the channel and on silence.
# FOLDER has clips/ and labels.csv, with rows of file,label,attack,split; the splits whose names
# start with "eval" are used. It needs sox, and chimera on the PATH.
set -euo pipefail
(($# == 2)) || { echo "usage: $0 GRAPH FOLDER" >&2 && exit 2; }
graph=$1 data=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export LC_ALL=C SOX_OPTS='-V1 --no-dither'

as_recorded() {
    sox "$1" "$2"
}

telephone_band() {
    sox "$1" -b 16 "$2" sinc 300-3400 rate 8000
}

# From each end, up to the first 20 ms that come within $3 dB of the clip's peak.
trimmed() {
    local level
    level=$(sox "$1" -n stats 2>&1 | awk -v depth="$3" '/^Pk lev dB/ { print $4 - depth "d" }')
    sox "$1" "$2" silence 1 0.02 "$level" reverse silence 1 0.02 "$level" reverse
}

trimmed_at_40_dB() {
    trimmed "$1" "$2" 40
}

trimmed_at_30_dB() {
    trimmed "$1" "$2" 30
}

# verdicts LABEL INPUT [OPTION]...: prints how many results have that label, and how many there are.
verdicts() {
    chimera run "$graph" "${@:2}" --json 2>"$work/messages" >"$work/results" ||
        { cat "$work/messages" >&2 && return 1; }
    awk -v label="\"label\": \"$1\"" '/"label"/ { all++; same += index($0, label) > 0 }
        END { print same + 0, all + 0 }' "$work/results"
}

echo '| Clips | Right | Real ones called fake | Windows of joined real speech called fake |'
echo '|---|--:|--:|--:|'
for condition in as_recorded telephone_band trimmed_at_40_dB trimmed_at_30_dB; do
    mkdir -p "$work/$condition"/{bonafide,spoof}
    while IFS=, read -r file label _ split; do
        [[ $split != eval* ]] || $condition "$data/clips/$file" "$work/$condition/$label/$file.wav"
    done <"$data/labels.csv"
    sox "$work/$condition"/bonafide/* "$work/joined.wav"
    counts=$(verdicts spoof "$work/$condition/spoof" &&
        verdicts spoof "$work/$condition/bonafide" && verdicts spoof "$work/joined.wav" --hop 7680)
    read -r caught fakes accused reals alarms windows <<<"${counts//$'\n'/ }"
    echo "| ${condition//_/ } | $((caught + reals - accused)) of $((fakes + reals)) |" \
        "$accused of $reals | $alarms of $windows |"
done
