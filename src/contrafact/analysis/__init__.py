"""What is in a score: keys, chords, phrases, faults, and overlap with other scores."""
