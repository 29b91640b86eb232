"""Runs Pipecat's VAD and Smart Turn model, at their defaults, on the labelled turns.

Usage: python smart_turn.py DATA_DIR > smart-turn.jsonl   (needs `pip install pipecat-ai`)

Each output line lists one recording's stretches of speech: when the VAD reported each start and
stop, and what Smart Turn made of the stop. benchmark.ts turns them into closing times.
"""

import asyncio
import json
import os
import sys
import time
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# Idle threads spin, and their CPU time would be charged to the model.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import soxr
from pipecat.audio.turn.smart_turn.local_smart_turn_v3 import LocalSmartTurnAnalyzerV3
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.audio.vad.vad_analyzer import VADState

RATE_HZ = 16_000
SAMPLES_PER_MS = RATE_HZ // 1000
FRAME_MS = 20


def read_mulaw_wav(path: Path) -> np.ndarray:
    """Returns an 8 kHz mu-law file as 16 kHz samples."""
    raw = path.read_bytes()
    codes = 255 - np.frombuffer(raw[raw.index(b"data") + 8 :], np.uint8).astype(
        np.int32
    )
    size = ((((codes & 15) << 3) + 132) << ((codes >> 4) & 7)) - 132
    return soxr.resample(
        np.where(codes & 128, -size, size).astype(np.int16), 8000, RATE_HZ
    )


async def stretches_of(
    audio: np.ndarray, model: LocalSmartTurnAnalyzerV3
) -> list[dict]:
    vad = SileroVADAnalyzer()
    vad.set_sample_rate(RATE_HZ)
    lead_ms = round(model.params.pre_speech_ms + 1000 * vad.params.start_secs)
    stretches = []
    started_ms = None
    for now_ms in range(FRAME_MS, len(audio) // SAMPLES_PER_MS + 1, FRAME_MS):
        heard = audio[: now_ms * SAMPLES_PER_MS]
        state = await vad.analyze_audio(heard[-FRAME_MS * SAMPLES_PER_MS :].tobytes())
        if state == VADState.SPEAKING and started_ms is None:
            started_ms = now_ms
        elif state == VADState.QUIET and started_ms is not None:
            # Pipecat's own buffer reads the wall clock, so the same span is cut out here.
            turn_ms = stretches[0]["startedMs"] if stretches else started_ms
            turn = (
                heard[max(0, turn_ms - lead_ms) * SAMPLES_PER_MS :].astype(np.float32)
                / 32768
            )
            before = time.process_time()
            chance = model._predict_endpoint(turn)["probability"]
            compute_ms = round(1000 * (time.process_time() - before))
            stop = {"stoppedMs": now_ms, "chance": chance, "computeMs": compute_ms}
            stretches.append({"startedMs": started_ms, **stop})
            started_ms = None
    await vad.cleanup()
    return stretches


async def main(folder: Path) -> None:
    model = LocalSmartTurnAnalyzerV3()
    model.set_sample_rate(RATE_HZ)
    for line in (folder / "turns.jsonl").read_text().splitlines():
        row = json.loads(line)
        stretches = await stretches_of(read_mulaw_wav(folder / row["file"]), model)
        print(json.dumps({"id": row["id"], "stretches": stretches}), flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    asyncio.run(main(Path(sys.argv[1]) / "audio" / "turns"))
