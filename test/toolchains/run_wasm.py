"""run_wasm.py PROGRAM FILE: runs a WASI program that reads the file and the current folder."""

import sys
from pathlib import Path

import wasmtime


def main(program: str, file: str) -> None:
    system = wasmtime.WasiConfig()
    system.argv = [program, file]
    system.inherit_stdout()
    for folder in (".", str(Path(file).parent)):
        system.preopen_dir(folder, folder)
    store = wasmtime.Store()
    store.set_wasi(system)
    linker = wasmtime.Linker(store.engine)
    linker.define_wasi()
    instance = linker.instantiate(store, wasmtime.Module.from_file(store.engine, program))
    instance.exports(store)["_start"](store)


if __name__ == "__main__":
    main(*sys.argv[1:])
