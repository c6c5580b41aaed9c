"""From sounding notes to written ones: voices, values, ties, beams, clefs and accidentals."""
