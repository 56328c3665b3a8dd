"""Wide-band PESQ for tutti: --external 'pesq=python3 score_pesq.py {pairs}'.

It needs `pip install pesq scipy`. Recordings at 8 kHz get narrow-band PESQ."""

import sys
from pathlib import Path

from pesq import PesqError, pesq
from scipy.io import wavfile
from scipy.signal import resample_poly


def score(reference_path: str, estimate_path: str) -> float:
    rate, reference = wavfile.read(reference_path)
    _, estimate = wavfile.read(estimate_path)
    if reference.ndim > 1:
        reference, estimate = reference.mean(axis=1), estimate.mean(axis=1)
    pair = [reference / 32768, estimate / 32768]
    if rate <= 8000:
        return float(pesq(8000, *(resample_poly(each, 8000, rate) for each in pair), "nb"))
    return float(pesq(16000, *(resample_poly(each, 16000, rate) for each in pair), "wb"))


for line in Path(sys.argv[1]).read_text().splitlines():
    try:
        print(score(*line.split("\t")))
    except (PesqError, ValueError) as error:
        print("nan", error)
