# Runs the test beside this file outside LLVM's tree: `llvm-lit -v . -D compiler=PATH`.
# FileCheck is taken from beside that llc, or else from PATH.
import os
import shutil

import lit.formats

compiler: str = lit_config.params.get("compiler", "llc")
tools: str = os.path.dirname(os.path.realpath(shutil.which(compiler) or compiler))

config.name = "negzero"
config.test_format = lit.formats.ShTest()
config.suffixes = [".ll"]
config.environment["PATH"] = os.pathsep.join([tools, os.environ["PATH"]])
