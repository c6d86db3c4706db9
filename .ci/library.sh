#!/usr/bin/env bash
# Emitted libraries, field updates and CMake, each used from outside the checkout.
# FetchContent takes the last commit, not the work tree.
source scripts/common.sh

need git cmake pkg-config arduino-builder qemu-system-arm arm-none-eabi-gcc:gcc-arm-none-eabi
has_arm_library() {
    [[ $(arm-none-eabi-gcc -print-file-name="$1") == /* ]]
}
need_by has_arm_library libc.a:libnewlib-arm-none-eabi libstdc++.a:libstdc++-arm-none-eabi-newlib
configure "$BUILD"
build chimera single graphs/{waveformer,waveformer-small,asvspoof}.chm
root=$PWD
build=$(cd "$BUILD" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r test/library/* "$work"
cd "$work"
for_m4=(--toolchain "$work/cortex-m4.cmake")

quietly meson install -C "$build" --no-rebuild --destdir "$work/staged"
prefix=$(dirname "$(find "$work/staged" -type d -name bin)")
PATH=$prefix/bin:$PATH

# with_cmake SOURCE BUILD [OPTION]...
with_cmake() {
    quietly cmake -G Ninja -S "$1" -B "$2" "${@:3}"
    quietly cmake --build "$2"
}

on_board() {
    "$root/ports/emulate.sh" cortex-m4 "$@"
}

# expect_line FILE PATTERN
expect_line() {
    grep -E "$2" "$1" || fail "nothing like '$2' in: $(<"$1")"
}

compile_image() {
    quietly chimera compile "$root/test/fuzz/corpus/onnx/convolutions.onnx" \
        --calib "$root/test/manual/samples.npy" --tune cortex-m4 "$@"
}

# The wrappers and graphs, on this machine's own runtime.
build_for_host() {
    cc -Ifirmware{,/sequence/src,'/the image/src'} firmware/{main.c,ports/{print.c,linux/board.c}} \
        firmware/{sequence,'the image'}/src/*.c "$build/lib/libchimera.a" -o host
}

echo "--- two libraries in one firmware, and updates for one of them"
lstm=$root/test/cases/keras3_lstm
compile_image -o image.chm --emit-library 'firmware/the image' \
    --spare-ops wide_conv,binary,function --spare-arena 2kB
quietly chimera compile "$lstm/model.tflite" --calib "$lstm/calib_0.npy" --tune cortex-m4 -o sequence.chm
quietly chimera compile sequence.chm --emit-library firmware/sequence
compile_image -o wider.chm --precision fx32 --metadata version=2
compile_image -o reshaped.chm --output-type y=int8 --metadata version=3
head -c 1000 wider.chm >cut.chm
updates=(sequence.chm cut.chm reshaped.chm wider.chm)

cp -r "$root/ports" firmware
with_cmake firmware m4 "${for_m4[@]}"
on_board m4/firmware "${updates[@]}" >board.txt
build_for_host
./host "${updates[@]}" >host.txt
diff host.txt board.txt || fail "the board does not give the host's bits"
expect_line board.txt '^self-test of image: no error'
expect_line board.txt '^self-test of sequence: no error'
expect_line board.txt '^sequence: no error'
expect_line board.txt '^sequence.chm: .* lacks recurrent'
expect_line board.txt '^cut.chm: version none.*cut short'
expect_line board.txt '^reshaped.chm: version 3.*other inputs or outputs'
expect_line board.txt '^wider.chm: version 2.*no error'
# The first graph runs on, undisturbed, through the three that are refused.
counts=$(grep '^image: no error' board.txt | uniq -c | awk '{ print $1 }' | xargs)
[[ $counts == '4 1' ]] || fail "refused updates changed the results: $(<board.txt)"

echo "--- a library with every op suits each family of processors"
need clang aarch64-linux-gnu-gcc:gcc-aarch64-linux-gnu arm-linux-gnueabihf-gcc:gcc-arm-linux-gnueabihf
quietly chimera compile image.chm --emit-library everything --spare-ops all
printf '#include "%s"\n' everything/src/chimera/*.c >everything.c
for compiler in cc {aarch64-linux-gnu,arm-linux-gnueabihf}-gcc 'clang --target=riscv32-unknown-elf' \
    'arm-none-eabi-gcc -mcpu='{cortex-m0plus,'cortex-m55 -mfloat-abi=hard'}; do
    # shellcheck disable=SC2086
    show $compiler -ffreestanding -Werror -fsyntax-only -Ieverything/src everything.c
done

echo "--- their objects linked with no archive, as other builds do"
find m4 -path '*.dir/*' -name '*.obj' -exec arm-none-eabi-ld -r -o both.o {} +

echo "--- arduino-builder links the example"
core=arduino/stub/m4/cores/stub
cp -r "$root/ports" $core
rm -r $core/ports/{linux,riscv}
mkdir libraries sketch
cp -r firmware/sequence libraries
quietly arduino-builder -hardware /usr/share/arduino-builder -hardware arduino -tools /usr/bin \
    -libraries libraries -fqbn stub:m4:mps2 -build-path "$work/sketch" \
    libraries/sequence/examples/sequence_sketch/sequence_sketch.ino
on_board sketch/sketch.elf >sketch.txt
expect_line sketch.txt '^highest: [1-9]'

echo "--- a kernel that is wrong on purpose"
sed -i 's/smlad r5,/smladx r5,/' firmware/*/src/chimera/kernels_dsp_product_dsp.c
quietly cmake --build m4
on_board m4/firmware >wrong.txt
expect_line wrong.txt '^self-test of image: .*wrong answer'

echo "--- libraries from different releases do not mix"
sed -i -E 's/0x[0-9A-F]{8}U/0U/' firmware/sequence/src/chimera/sharing.h
build_for_host
if ./host; then fail "both were loaded"; fi
sed -i -E 's/0x[0-9A-F]{8}U/0U/' firmware/sequence/src/sequence.h
if build_for_host 2>mixed.txt; then fail "both headers were accepted"; fi
expect_line mixed.txt 'error: .*same release'

echo "--- FetchContent from a git URL, for this machine and for a Cortex-M4"
window=$root/graphs/waveformer/examples/wrist_flexion.csv
cp "$root/examples/classify.c" fetch
fetching=("-DCHIMERA_URL=file://$root" "-DCHIMERA_COMMIT=$(git -C "$root" rev-parse HEAD)"
    -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG=)
with_cmake fetch fetched "${fetching[@]}"
fetched/classify "$build/graphs/waveformer.chm" "$window" >fetched.txt
expect_line fetched.txt '^wrist_flexion$'
with_cmake fetch fetched-m4 "${fetching[@]}" "${for_m4[@]}"

echo "--- chimera.c and chimera.h"
mkdir single
cp "$build"/packaging/single/chimera.[ch] single
show cc -std=c11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only single/chimera.c
show arm-none-eabi-gcc -mcpu=cortex-m4 -Wall -Wextra -Werror -Isingle single/chimera.c \
    fetch/classify.c --specs=nosys.specs -o single/classify

echo "--- find_package and pkg-config"
cp "$root/examples/pipeline.c" installed
PKG_CONFIG_SYSROOT_DIR=$work/staged PKG_CONFIG_PATH=$(find "$prefix" -name pkgconfig) \
    with_cmake installed found "-DINSTALLED=$prefix"
