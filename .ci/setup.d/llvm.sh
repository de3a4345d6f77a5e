# Rust's coverage is read by LLVM tools that are at least as new as the compiler's own LLVM.
if [ ! -x "$TOOLS/llvm/bin/llvm-cov" ]; then
  major=$(rustc -vV | sed -n 's/^LLVM version: \([0-9]*\).*/\1/p')
  micromamba create -q -y -p "$TOOLS/llvm" --override-channels -c conda-forge "llvm-tools>=$major"
fi
