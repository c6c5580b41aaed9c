"""The compiled loops: the note model, the rules, and the walks that use them."""
