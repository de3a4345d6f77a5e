// Runs a WebAssembly program that was built for WASI, with this process's stdin and stdout.
import { readFileSync } from "node:fs";
import { WASI } from "node:wasi";

const wasi = new WASI({ version: "preview1", args: process.argv.slice(2) });
const imports = wasi.getImportObject();
// Go asks for a stdin that does not block, which Node's WASI cannot wait for. 52 is "not supported".
imports.wasi_snapshot_preview1 = { ...imports.wasi_snapshot_preview1, fd_fdstat_set_flags: () => 52 };
const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]), imports);
process.exitCode = wasi.start(instance);
