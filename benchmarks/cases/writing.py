"""Writing notation, pictures, PDF, sound and web pages."""

from functools import partial

import contrafact as cf
from contrafact.api.writing import encode
from contrafact.formats.notation.rhythm import write_rhythm
from contrafact.render.engraving import engrave

from harness import case, command, long_score

MAZURKA = "chopin-mazurkas/mazurka56-1"
#: Sound should render at over 50 times real time.
MINUTE_GUIDE_SECONDS = 60 / 50


def passage():
    return cf.read(MAZURKA).excerpt(1, 16)


def afresh(work):
    """The work, without the help of rhythms remembered from the call before."""

    def run():
        write_rhythm.cache_clear()
        return work()

    return run


@case("write 16 bars as MusicXML", peer="music21")
def musicxml_16_bars():
    from music21.musicxml.m21ToXml import GeneralObjectExporter

    score = passage()
    stream = cf.to_music21(score)
    return afresh(lambda: encode(score, ".musicxml")), GeneralObjectExporter(stream).parse


@case("write 2,500 bars as MusicXML", repeats=2)
def musicxml_2500_bars():
    score = long_score("chopin-mazurkas", 2500)
    return afresh(lambda: encode(score, ".musicxml"))


@case("write 250 bars as MIDI")
def midi_250_bars():
    score = long_score("chopin-mazurkas", 250)
    return lambda: encode(score, ".mid")


def through_music21(bars):
    score = long_score("chopin-mazurkas", bars)
    return lambda: cf.from_music21(cf.to_music21(score))


for _bars in (16, 160):
    case(f"{_bars} bars to music21 and back", repeats=2)(partial(through_music21, _bars))


@case("engrave 16 bars", guide_seconds=0.4)
def engrave_16_bars():
    score = passage()
    return afresh(lambda: engrave(score))


@case("engrave 250 bars", repeats=2)
def engrave_250_bars():
    score = long_score("chopin-mazurkas", 250)
    return afresh(lambda: engrave(score))


@case("write 250 bars as PDF", repeats=2)
def pdf_250_bars():
    score = long_score("chopin-mazurkas", 250)
    return afresh(lambda: encode(score, ".pdf"))


@case("render a minute of piano as WAV", guide_seconds=MINUTE_GUIDE_SECONDS)
def piano_minute():
    score = cf.read(MAZURKA)
    return lambda: encode(score, ".wav", seconds=60)


@case("render a minute of choir as Ogg", guide_seconds=MINUTE_GUIDE_SECONDS, repeats=2)
def choir_minute():
    score = cf.read("palestrina/Benedictus_19_a")
    return lambda: encode(score, ".ogg", seconds=60)


@case("render ten minutes as WAV", guide_seconds=10 * MINUTE_GUIDE_SECONDS, large=True, repeats=1)
def piano_ten_minutes():
    score = long_score("chopin-mazurkas", 400)
    return lambda: encode(score, ".wav", seconds=600)


@case("convert a 204-bar mazurka to MusicXML", "command")
def convert_musicxml():
    return command("convert", MAZURKA, "out.musicxml", "--force")


@case("convert a 204-bar mazurka to PDF", "command", repeats=2)
def convert_pdf():
    return command("convert", MAZURKA, "out.pdf", "--force")


@case("convert 16 bars to PNG", "command")
def convert_png():
    return command("convert", MAZURKA, "out.png", "--bars", "1-16", "--force")


@case("convert 16 bars to a web page", "command", repeats=2)
def convert_page():
    return command("convert", MAZURKA, "out.html", "--bars", "1-16", "--force")
