"""Times one form of a settings file in cosivina_python, and prints its seconds per step.

    python peer.py CLONE SETTINGS.json numpy|numba direct|fft SECONDS

Every change to the file favours the peer: it lacks traces, weights and histories, so these are
made cheaper or dropped, as is whatever has gain 0 or reaches no field.
"""

import importlib
import json
import statistics
import sys
import time
from pathlib import Path

ABSENT = ("WeightMatrix", "RunningHistory")


def inputs_of(element):
    given = element["input"] if isinstance(element["input"], list) else [element["input"]]
    return [each for each in given if each and "label" in each]


def as_fft(element):
    old = element["param"]
    if element["class"] == "GaussKernel2D":
        widths, gains = {"Exc": "sigma", "Inh": "sigma"}, {"amplitudeExc": old["amplitude"]}
    else:
        widths = {"Exc": "sigmaExc", "Inh": "sigmaInh"}
        gains = {key: old[key] for key in ("amplitudeExc", "amplitudeInh", "amplitudeGlobal")}
    sigmas = {f"sigma{part}": [[old[key + "Y"]], [old[key + "X"]]] for part, key in widths.items()}
    return element | {"class": "KernelFFT", "param": {"size": old["size"], **gains, **sigmas}}


def trimmed(elements, fft):
    kept = {}
    for element in elements:
        element = element | {"input": inputs_of(element)}
        kind, parameters = element["class"], element["param"]
        unsmoothed = kind == "GaussKernel2D" and not (parameters["sigmaX"] or parameters["sigmaY"])
        if kind == "MemoryTrace" or unsmoothed:
            scale = {"size": parameters["size"], "amplitude": parameters.get("amplitude", 0.001)}
            element |= {"class": "ScaleInput", "param": scale}
        elif kind.startswith("TimedGauss"):
            steady = {key: value for key, value in parameters.items() if key != "onTimes"}
            element |= {"class": kind.removeprefix("Timed"), "param": steady}
        elif fft and kind in ("GaussKernel2D", "LateralInteractions2D"):
            element = as_fft(element)
        if kind not in ABSENT and parameters.get("amplitude", 1) != 0:
            kept[element["label"]] = element

    count = None
    while count != len(kept):
        count = len(kept)
        read = {each["label"] for element in kept.values() for each in element["input"]}
        for label, element in list(kept.items()):
            remaining = [each for each in element["input"] if each["label"] in kept]
            has_lost_inputs = element["input"] and not remaining
            if element["class"] != "NeuralField" and (has_lost_inputs or label not in read):
                del kept[label]
            element["input"] = remaining
    return list(kept.values())


def main(clone, settings, mode, kernels, seconds):
    sys.path.insert(0, clone)
    cosivina = importlib.import_module("cosivina.numba" if mode == "numba" else "cosivina.nonumba")
    model = json.loads(Path(settings).read_text())["simulator"]
    elements = trimmed(model["elements"], kernels == "fft")
    peer = cosivina.Simulator(struct=model | {"elements": elements, "nElements": len(elements)})
    peer.init()
    peer.step()
    times, end = [], time.perf_counter() + float(seconds)
    while (start := time.perf_counter()) < end:
        peer.step()
        times.append(time.perf_counter() - start)
    print(statistics.mean(times))


if __name__ == "__main__":
    main(*sys.argv[1:])
