"""How well weights do on labelled pictures."""
