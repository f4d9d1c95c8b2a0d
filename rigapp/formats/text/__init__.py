"""Tables of numbers in text, as programs, instruments and people write them."""
