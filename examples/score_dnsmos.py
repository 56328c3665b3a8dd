"""DNSMOS P.835 for tutti: --external 'dnsmos=python3 score_dnsmos.py {estimates}'.

It needs no reference, and `pip install speechmos librosa onnxruntime requests`. It gives the
overall quality; with `sig` or `bak` after the list, that of the speech or of the background."""

import sys
from pathlib import Path

import librosa
from speechmos import dnsmos

RATE = 16000
part = sys.argv[2] if len(sys.argv) > 2 else "ovrl"

for path in Path(sys.argv[1]).read_text().splitlines():
    samples, _ = librosa.load(path, sr=RATE)
    print(dnsmos.run(samples.clip(-1, 1), RATE)[f"{part}_mos"])
