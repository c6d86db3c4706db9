#!/usr/bin/env bash
# ports/emulate.sh TARGET PROGRAM [ARGUMENT]...: runs a program built with cross/TARGET.ini in QEMU.
# On bare metal an argument cannot hold a space. QEMU_CPU picks the processor for Linux.
set -euo pipefail

# on_linux QEMU DEFAULT_CPU PROGRAM [ARGUMENT]...: counts instructions, if that QEMU takes plugins.
on_linux() {
    local qemu=("$1" -cpu "${QEMU_CPU:-$2}") release
    if [[ $("$1" -h) == *-plugin* ]]; then
        release=$("$1" --version | sed -En '1s/.* version ([0-9]+).*/\1/p')
        plugin=$(mktemp --suffix=.so)
        trap 'rm -f "$plugin"' EXIT
        cc -O1 -shared -fPIC -DPLUGIN_VERSION=$((release < 9 ? 1 : 2)) \
            "$(dirname "$0")/linux/counter.c" -o "$plugin"
        qemu=(env BOARD_COUNTER=200 "${qemu[@]}" -plugin "$plugin")
    fi
    "${qemu[@]}" "${@:3}"
    exit
}

case ${1:-} in
cortex-m4 | cortex-m0plus) qemu=(qemu-system-arm -M mps2-an386) ;;
cortex-m55) qemu=(qemu-system-arm -M mps3-an547) ;;
rv32imac) qemu=(qemu-system-riscv32 -M virt -bios none) ;;
armhf) on_linux qemu-arm cortex-a7 "${@:2}" ;;
aarch64) on_linux qemu-aarch64 cortex-a76 "${@:2}" ;;
rv64gcv) on_linux qemu-riscv64 rv64,v=true,vext_spec=v1.0,vlen=128 "${@:2}" ;;
*) echo "usage: $0 TARGET PROGRAM [ARGUMENT]..." >&2 && exit 2 ;;
esac

semihosting=enable=on,target=native,chardev=console,arg=program
for argument in "${@:3}"; do
    semihosting+=,arg=${argument//,/,,}
done
# The boards' Ethernet chip warns that it is not plugged in.
"${qemu[@]}" -display none -serial none -monitor none -nic none -icount shift=0 \
    -chardev stdio,id=console -semihosting-config "$semihosting" -kernel "$2" </dev/null 2>&1 |
    sed -u '/has no peer/d'
