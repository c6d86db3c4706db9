#!/usr/bin/env bash
# The tools build with MinGW, and under Wine write the very files that they write here.
source scripts/common.sh

if [[ $(uname -m) != x86_64 ]]; then
    echo "skipped: Wine needs x86-64"
    exit
fi

mingw=x86_64-w64-mingw32
need $mingw-gcc:gcc-mingw-w64-x86-64-win32 wine nm:binutils
need_by stat /usr/lib/wine/wine64:wine64
configure "$BUILD"
build chimera graphs/waveformer.chm graphs/asvspoof.chm lib/libchimera.a
root=$PWD
native=$(realpath "$BUILD")
cross=$native-windows

# Unoptimised, which takes half the time.
[[ -f $cross/build.ninja ]] ||
    configure "$cross" --cross-file ports/cross/windows.ini -Dwerror=true -Doptimization=0 \
        -Ddefault_library=shared "-Dnative_chimera=$native/chimera"
BUILD=$cross build chimera.exe packaging/libchimera-1.dll

work=$(mktemp -d)
export WINEPREFIX=$work/wine WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml= LC_ALL=C.UTF-8
trap 'wineserver --kill || true; rm -rf "$work"' EXIT
mkdir "$WINEPREFIX"
wineserver --persistent=60
wine wineboot --init &>/dev/null

# No code page has all of these letters.
data='données été Ω 模型'
home="$work/Mes programmes à moi"
mkdir -p "$home/graphs" "$work"/{linux,windows}/"$data"
cp "$cross/chimera.exe" "$cross/packaging/libchimera-1.dll" "$home"
cp "$native"/graphs/{waveformer,asvspoof}.chm "$home/graphs"
for system in linux windows; do
    cp -r graphs/{waveformer,asvspoof} "$work/$system/$data"
done

on_linux() {
    (cd "$work/linux" && "$native/chimera" "$@")
}

on_windows() {
    (cd "$work/windows" && wine "$home/chimera.exe" "$@")
}

# on_both ARGUMENT...: each prints the same, and leaves the same files.
on_both() {
    echo "\$ chimera $*"
    on_linux "$@" &>"$work/linux.txt" || fail "$(<"$work/linux.txt")"
    on_windows "$@" &>"$work/windows.txt" || fail "$(<"$work/windows.txt")"
    diff "$work"/{linux,windows}.txt || fail "Windows prints something else"
    diff -rq "$work"/{linux,windows} || fail "Windows leaves other files"
}

# refuses WORDS ARGUMENT...: with such a message, and changes nothing.
refuses() {
    echo "\$ chimera ${*:2}"
    if on_windows "${@:2}" &>"$work/windows.txt"; then
        fail "it must fail"
    fi
    grep -F "$1" "$work/windows.txt" || fail "it says: $(<"$work/windows.txt")"
    diff -rq "$work"/{linux,windows} || fail "a failure changed the files"
}

echo "--- The shipped models"
waveformer=$data/waveformer/waveformer_int8 asvspoof=$data/asvspoof/asvspoof_backend
voice=$data/asvspoof/examples/synthetic_voice.wav
on_both compile "$waveformer.onnx" --ranges "$waveformer.tranges" -o "$data/gestes.chm" \
    --labels détendue,fermée,c,d,e,f
on_both compile "$asvspoof.onnx" --ranges "$asvspoof.tranges" --frontend lfcc -o "$data/voix.chm"
on_both run "$data/gestes.chm" "$data/waveformer/examples" --json -o "$data/résultats/un" --threads 2
grep -q '"fermée"' "$work/windows.txt" || fail "no window has the label"
on_both run asvspoof "$voice" --json -o "$data/résultats/deux"
piped() {
    "$1" run "$data/voix.chm" - --json < <(cat "$work/linux/$voice")
}
diff <(piped on_linux) <(piped on_windows) || fail "standard input is not binary"

echo "--- Other quantised models, each over the blob of the last"
models=(test/tflite/models/{int8_*,int16,uint8}.tflite)
if [[ -n ${REFERENCE_DATA:-} ]]; then
    models+=("$REFERENCE_DATA"/zoo/{mlperf_kws_int8,tflm_dtln_int8,tum_kws_q*}/model.*)
else
    echo "REFERENCE_DATA is not set, so the published models are skipped"
fi
for model in "${models[@]}"; do
    on_both compile "$(realpath "$model")" -o "$data/modèle.chm"
done
small=$root/test/tflite/models/int8_layers.tflite
on_both compile "$small" --tune cortex-m4 -o "$data/modèle.chm" --emit-c "$data/généré" \
    --emit-library "$data/bibliothèque"

echo "--- Paths as Windows spells them"
long=$data/$(printf 'très long %.0s/' {1..30} | tr -d ' ')
on_both compile "$small" -o "$data/modèle.chm" --emit-c "$long"
on_linux compile "$small" -o "$data/autre.chm" --emit-c "$data/a/b" >/dev/null
whole=Z:${work//\//\\}\\windows\\$data
on_windows compile "$small" -o "$whole\\autre.chm" --emit-c "$whole\\a\\b\\" >/dev/null
on_windows compile "$small" -o NUL >/dev/null
diff -rq "$work"/{linux,windows} || fail "backslashes, a drive or NUL are misread"
on_windows run waveformer "$data\\waveformer\\examples\\wrist_*.csv" >"$work/windows.txt"
[[ $(grep -cE '(wrist_[a-z]+)\.csv +\1 ' "$work/windows.txt") == 2 ]] ||
    fail "a wildcard gave: $(<"$work/windows.txt")"

echo "--- Failures"
refuses "$data/où.onnx: cannot read it" compile "$data/où.onnx" -o "$data/modèle.chm"
refuses 'make its folder first' compile "$small" -o "$data\\aucun\\a.chm"
refuses 'name a file' compile "$small" -o "$data"
refuses 'would overwrite' compile "$waveformer.onnx" --ranges "$waveformer.tranges" \
    -o "$whole\\WAVEFORMER\\waveformer_int8.onnx"

echo "--- The DLL"
exported=$($mingw-objdump -p "$home/libchimera-1.dll" | sed -En '/Name Pointer. Table/,/^$/s/^\s*\[[ 0-9]+\] //p')
diff <(nm -g --defined-only --format=just-symbols "$native/lib/libchimera.a" | grep '^chimera_' | sort) \
    <(sort <<<"$exported") || fail "the DLL must export just the API"
$mingw-gcc -Iinclude examples/classify.c "$cross/packaging/libchimera.dll.a" -o "$home/classify.exe"
window=graphs/waveformer/examples/hand_close.csv
answer=$(wine "$home/classify.exe" "$native/graphs/waveformer.chm" $window)
[[ ${answer//$window/} == *hand_close* ]] || fail "through the DLL, the example answers: $answer"
echo "It exports $(wc -l <<<"$exported") names, and the example classifies through it"
