"""Prices parcels and checks their tracking numbers. Prices are in cents."""


def postage(grams: int, country: str, coupon: str | None = None) -> int:
    """Return the price of sending one parcel from Germany."""
    if not 0 < grams <= 31_500:
        raise ValueError("a parcel weighs between 1 g and 31.5 kg")
    if country == "DE":
        price = 450
    elif country in ("AT", "FR", "NL"):
        price = 990
    else:
        price = 1_890
    if grams > 2_000:
        started_kilograms = (grams - 2_000 + 999) // 1_000
        price += 120 * started_kilograms
    if coupon is not None and coupon.startswith("HALF-") and price >= 2_500:
        price //= 2
    return price


def is_tracking_number(number: int) -> bool:
    """Whether `number` has nine digits, the last two of which are the rest modulo 97."""
    serial, check = divmod(number, 100)
    if not 1_000_000 <= serial <= 9_999_999:
        return False
    return serial % 97 == check
