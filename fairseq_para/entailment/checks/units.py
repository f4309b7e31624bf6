"""Units of measure and their spellings."""

from fractions import Fraction

from fairseq_para.entailment.checks.sentence import phrases

_SPELLINGS = """mcg, µg, μg, ug, microgram; mg, milligram; g, gram, gramme; kg, kilogram, kilo;
    ng, nanogram; ton, tonne; oz, ounce; pound, lb, £, gbp; iu, international unit; mmol, millimole;
    mol; meq; μl, microliter, microlitre; ml, milliliter, millilitre, cc; dl, deciliter, decilitre;
    l, liter, litre; gallon, gal; pint; quart; cup; tsp, teaspoon; tbsp, tablespoon;
    nm, nanometer, nanometre; μm, micron, micrometer, micrometre; mm, millimeter, millimetre;
    cm, centimeter, centimetre; m, meter, metre; km, kilometer, kilometre; inch, inches;
    ft, foot, feet; yd, yard; mile, mi; acre; hectare; knot;
    mph, miles per hour, miles an hour;
    kph, km / h, km per hour, kilometers per hour, kilometres per hour, kilometers an hour;
    ms, millisecond; second, sec; minute, min; hour, hr, h; day; night; week, wk; fortnight;
    month; year, yr, annum; decade; century, centuries;
    bit; byte; kb, kilobyte; mb, megabyte; gb, gigabyte; tb, terabyte; kbps; mbps; gbps;
    hz, hertz; khz, kilohertz; mhz, megahertz; ghz, gigahertz; w, watt; kw, kilowatt; mw, megawatt;
    gw, gigawatt; kwh, kilowatt hour, kilowatt - hour; v, volt; kv, kilovolt; amp, ampere; mah;
    calorie, cal; kcal, kilocalorie; psi; mmhg; db, decibel; rpm; bpm, beats per minute; px, pixel;
    degree, °; celsius, ° c, degrees celsius, degrees c, degrees centigrade;
    fahrenheit, ° f, degrees fahrenheit, degrees f; kelvin;
    percent, %, per cent, pct; percentage point; basis point;
    dollar, $, usd, us dollar, buck; euro, €, eur; yen, ¥; rupee, ₹; yuan; franc; peso; cent, ¢;
    pence, penny; am, in the morning; pm, in the afternoon, in the evening, at night"""
UNITS = phrases({group.split(",")[0].strip(): group for group in _SPELLINGS.split(";")})
UNITS |= {f"{word}s": unit for word, unit in UNITS.items() if len(word) > 1 and word[-1].isalpha()}
_LENGTHS = {word: unit for word, unit in UNITS.items() if unit in ("cm", "m", "km", "ft", "mile")}
for _power, _prefix in (("square", "square"), ("square", "sq"), ("cubic", "cubic")):
    UNITS |= {f"{_prefix} {word}": f"{_power} {unit}" for word, unit in _LENGTHS.items()}
CURRENCY_SIGNS = frozenset("$£€¥₹")

_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800}
_SECONDS |= {"fortnight": 2 * _SECONDS["week"]}
_MONTHS = {"month": 1, "year": 12, "decade": 120, "century": 1200}
PERIODS = frozenset({*_SECONDS, *_MONTHS, "night"})


def in_base_unit(value: Fraction | str, unit: str) -> tuple[Fraction | str, str]:
    """So half an hour equals 30 minutes. Doses are never converted."""
    if isinstance(value, Fraction):
        if unit in _SECONDS:
            return value * _SECONDS[unit], "second"
        if unit in _MONTHS:
            return value * _MONTHS[unit], "month"
    return value, unit
