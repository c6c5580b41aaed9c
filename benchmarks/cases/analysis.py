"""Analysing scores, from a template's sixteen bars to two thousand."""

import contrafact as cf
from contrafact.analysis.phrases import find_phrases

from harness import Work, case, command, long_score

MAZURKA = "chopin-mazurkas/mazurka06-1"
LONGEST_MAZURKA = "chopin-mazurkas/mazurka33-4"


def report(score: cf.Score) -> Work:
    return lambda: cf.analyse(score).to_dict()


@case("Harmony and phrases of 16 bars")
def template() -> Work:
    score = cf.read(MAZURKA).opening(16)
    return lambda: find_phrases(score)


@case("Analyse a mazurka", guide_seconds=0.1, peer="music21, keys and numerals only", repeats=3)
def mazurka() -> tuple[Work, Work]:
    import music21

    score = cf.read(MAZURKA)
    stream = cf.to_music21(score)

    def peer() -> object:
        keys = music21.analysis.floatingKey.KeyAnalyzer(stream).run()
        return [
            music21.roman.romanNumeralFromChord(chord, key)
            for bar, key in zip(stream.chordify()["Measure"], keys, strict=False)
            for chord in bar["Chord"]
        ]

    return report(score), peer


@case("Analyse the longest mazurka (224 bars)", guide_seconds=0.1)
def longest_mazurka() -> Work:
    return report(cf.read(LONGEST_MAZURKA))


@case("Analyse 2,000 bars", repeats=2)
def long() -> Work:
    return report(long_score("chopin-mazurkas", 2000))


@case("Analyse a mazurka", "command")
def mazurka_command() -> Work:
    return command("analyse", MAZURKA, "--json")


@case("Analyse and draw a mazurka", "command", repeats=2)
def drawing_command() -> Work:
    return command("analyse", MAZURKA, "-o", "analysis.png", "--force")


@case("Analyse 2,000 bars", "command", repeats=2)
def long_command() -> Work:
    cf.write(long_score("chopin-mazurkas", 2000), "long.csv", force=True)
    return command("analyse", "long.csv", "--metre", "3/4", "--json")


@case("Analyse 52 mazurkas", "command", repeats=1)
def folder_command() -> Work:
    return command("analyse", "chopin-mazurkas")
