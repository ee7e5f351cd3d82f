"""The item ids, valid ranges and time windows of MIMIC's measurements, from MIT's mimic-code."""

import math
from typing import NamedTuple


class Measurement(NamedTuple):
    """Where one measurement is recorded, and which of its values count.

    A value is valid if it is over ``above`` and under ``below``, in its item's unit. The time
    window runs from ``hours_before`` the ICU stay to 24 hours into it.
    """

    name: str
    table: str
    items: tuple[int, ...]
    above: float = -math.inf
    below: float = math.inf
    hours_before: int = 0
    unit: str = ""


IRRIGANT_IN = 227488  # Bladder irrigant drains with the urine, so it is subtracted from it.
INTUBATED = ("1.0 ET/Trach", "No Response-ETT")
GCS_HOURS = 6  # How long a part of the Glasgow Coma Scale is carried forward.
_VITALS = ("heartrate", "sysbp", "tempc")
_LABS = ("bun", "wbc", "potassium", "sodium", "bicarbonate")
FEATURES = (
    *(f"{name}_{end}" for name in _VITALS for end in ("min", "max")),
    "urineoutput",
    *(f"{name}_{end}" for name in _LABS for end in ("min", "max")),
    "mingcs",
)

_METAVISION_URINE = (*range(226557, 226562), 226563, 226564, 226565, 226567, 226584, 227488, 227489)
_CAREVUE_URINE = (
    *(40055, 40056, 40057, 40069, 40085, 40086, 40094),
    *(40096, 40405, 40428, 40473, 40651, 40715, 43175),
)


def readings(version: int) -> list[Measurement]:
    """The measurements behind the features, for MIMIC-III (3) or MIMIC-IV (4).

    Below, ``old`` item ids are used only in MIMIC-III, and ``new`` ones in both.
    """

    def chart(
        name: str, old: tuple[int, ...], new: tuple[int, ...], *valid: float, unit: str = ""
    ) -> Measurement:
        above, below = valid or (-math.inf, math.inf)
        items, hours_before = (old + new, 0) if version == 3 else (new, 6)
        return Measurement(name, "chartevents", items, above, below, hours_before, unit)

    def lab(name: str, old: tuple[int, ...], item: int, most: float) -> Measurement:
        items = (*old, item) if version == 3 else (item,)
        return Measurement(name, "labevents", items, 0, math.nextafter(most, math.inf), 6)

    pressures = (220050, 220179) if version == 3 else (220050, 220179, 225309)
    urine = _METAVISION_URINE + _CAREVUE_URINE if version == 3 else _METAVISION_URINE
    return [
        chart("heartrate", (211,), (220045,), 0, 300),
        chart("sysbp", (51, 442, 455, 6701), pressures, 0, 400),
        chart("tempc", (676,), (223762,), 10, 50, unit="c"),
        chart("tempc", (678,), (223761,), 70, 120, unit="f"),
        chart("gcs_eye", (184,), (220739,)),
        chart("gcs_verbal", (723,), (223900,)),
        chart("gcs_motor", (454,), (223901,)),
        Measurement("urineoutput", "outputevents", urine),
        lab("bun", (), 51006, 300),
        lab("wbc", (51300,), 51301, 1000 if version == 3 else math.inf),
        lab("potassium", (50822,), 50971, 30),
        lab("sodium", (50824,), 50983, 200),
        lab("bicarbonate", (), 50882, 10_000),
    ]
