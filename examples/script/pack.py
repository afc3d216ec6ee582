"""A program to tune: it compresses a file, and prints how well as a JSON object."""

import argparse
import json
import zlib
from pathlib import Path

STRATEGIES = {"default": zlib.Z_DEFAULT_STRATEGY, "filtered": zlib.Z_FILTERED, "rle": zlib.Z_RLE}

parser = argparse.ArgumentParser()
parser.add_argument("file", type=Path)
parser.add_argument("--level", type=int)
parser.add_argument("--window", type=int)
parser.add_argument("--strategy", choices=STRATEGIES)
options = parser.parse_args()

print("packing", options.file)
data = options.file.read_bytes() * 20
packer = zlib.compressobj(options.level, wbits=options.window, strategy=STRATEGIES[options.strategy])
print(json.dumps({"ratio": len(data) / len(packer.compress(data) + packer.flush())}))
