"""Numbers in sentences."""


def counted(number: int, noun: str, plural: str = "") -> str:
    """Such as "1 walk" or "3 walks"."""
    return f"{number} {noun if number == 1 else plural or noun + 's'}"
