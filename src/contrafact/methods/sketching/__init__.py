"""From a user's score and request to the `Sketch` that a method completes, and back again.

`choosing` reads which bars and parts are meant, `gaps` finds them when none are named, and
`clearing` takes their notes out. `staves` and `choir` add the missing parts, `lengthening` adds
bars, and `imitation` writes a subject in, as `cues` orders and `exposition` fits its entries.
`planning` puts these together. `windows` hands a method only the bars that it needs, and `repeats`
copies what it wrote to where it recurs. `joins` judges how new bars meet old ones, and
`alternatives` keeps the results of a batch apart.
"""
