"""Units of measure. Models get a conversion's formula backwards, so they only name its two ends."""

# For each quantity: a reading, plus the offset, times the factor, is in the first unit.
QUANTITIES: tuple[dict[str, tuple[float, float]], ...] = (
    {"celsius": (0, 1), "fahrenheit": (-32, 5 / 9), "kelvin": (-273.15, 1)},
    *(
        {name: (0.0, factor) for name, factor in factors.items()}
        for factors in (
            {"W": 1, "kW": 1e3, "MW": 1e6},
            {"Wh": 1, "kWh": 1e3, "MWh": 1e6},
            {"V": 1, "mV": 1e-3},
            {"A": 1, "mA": 1e-3},
            {"m": 1, "mm": 1e-3, "cm": 1e-2, "km": 1e3, "inch": 0.0254, "foot": 0.3048, "mile": 1609.344},
            {"m/s": 1, "km/h": 1 / 3.6, "mph": 0.44704, "knot": 1852 / 3600},
            {"Pa": 1, "hPa": 100, "kPa": 1e3, "MPa": 1e6, "mbar": 100, "bar": 1e5, "psi": 6894.757293168}
            | {"mmHg": 133.322387415, "inHg": 25.4 * 133.322387415},
            {"litre": 1, "ml": 1e-3, "m3": 1e3, "gallon": 3.785411784},
            {"l/h": 1, "l/min": 60, "m3/h": 1e3},
            {"seconds": 1, "milliseconds": 1e-3, "minutes": 60, "hours": 3600, "days": 86400},
            {"kg": 1, "g": 1e-3, "tonne": 1e3, "lb": 0.45359237, "ounce": 0.45359237 / 16},
        )
    ),
)
UNITS = tuple(name for quantity in QUANTITIES for name in quantity)


def conversion(source: str, target: str) -> str:
    """JavaScript over the number `value`. Twelve digits keep 0.30000000000000004 out of the result."""
    quantity = next((each for each in QUANTITIES if source in each and target in each), None)
    if quantity is None:
        raise ValueError(f"{source} cannot be converted to {target}; use compute")
    (offset, factor), (back, divisor) = quantity[source], quantity[target]
    reading = f"(value {_plus(offset)})" if offset else "value"
    scaled = f"{reading} * {factor / divisor:.15g}"
    return f"Number(({scaled}{f' {_plus(-back)}' if back else ''}).toPrecision(12))"


def _plus(amount: float) -> str:
    return f"{'-' if amount < 0 else '+'} {abs(amount):g}"
