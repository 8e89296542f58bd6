from .errors import Refused

PACKAGING_GRAMS = 30

# For each zone: (heaviest parcel in grams, pence).
RATES = {
    "mainland": [(100, 165), (750, 310), (2000, 475), (10000, 840)],
    "highlands": [(100, 165), (750, 310), (2000, 690), (10000, 1420)],
    "europe": [(100, 480), (750, 890), (2000, 1560)],
}


def postage(zone, grams):
    for limit, pence in RATES[zone]:
        if grams + PACKAGING_GRAMS <= limit:
            return pence
    raise Refused("That is too heavy for one parcel.")
