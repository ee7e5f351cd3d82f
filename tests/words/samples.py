"""A made-up WordNet in the database's own format."""

# offset: words, the offsets above (with i for an instance), and a count for the IC file
NOUNS = {
    1: ("entity", "", 64),
    2: ("animal", "1", 32),
    3: ("artifact", "1", 32),
    4: ("fish", "2", 8),
    5: ("bass", "4", 2),
    6: ("trout", "4", 4),
    7: ("cod", "4", 0),
    8: ("instrument", "3", 16),
    9: ("bass double_bass", "8", 4),
    10: ("cello violoncello", "8", 4),
    11: ("flute", "8", 4),
    12: ("dog", "2", 16),
    13: ("Lassie", "12i", 1),
    14: ("mouse", "2", 4),
    15: ("mouse computer_mouse", "3", 2),
    16: ("hot_dog dog", "3", 2),
    17: ("bull's_eye X-ray", "3", 1),
    18: ("noun verb", "1", 1),
    19: ("verb", "18", 1),
}
VERBS = {1: ("move", "", 4), 2: ("run", "1", 2), 3: ("walk", "1", 1)}


def write_wordnet(folder):
    package, counts = folder / "corpora" / "wordnet", ["wnver::made-up"]
    package.mkdir(parents=True)
    for pos, synsets in (("noun", NOUNS), ("verb", VERBS)):
        data, index = ["  1 A licence stands here."], {}
        for offset, (words, above, count) in synsets.items():
            listed = " ".join(f"{word} 0" for word in words.split())
            up = [f"@{'i' * ('i' in p)} {p.strip('i'):0>8} {pos[0]} 0000" for p in above.split()]
            head = f"{offset:08} 03 {pos[0]} {len(words.split()):02x} {listed} {len(up):03}"
            data.append(f'{head} {" ".join(up)} | a "gloss"')
            counts.append(f"{offset}{pos[0]} {count}{'' if above else ' ROOT'}")
            for word in words.lower().split():
                index.setdefault(word, []).append(f"{offset:08}")
        lines = [f"{w} {pos[0]} {len(o)} 1 @ {len(o)} 0 {' '.join(o)}" for w, o in index.items()]
        (package / f"data.{pos}").write_text("\n".join(data) + "\n")
        (package / f"index.{pos}").write_text("\n".join(sorted(lines)) + "\n")
    (package / "noun.exc").write_text("mice mouse\n")
    (package / "verb.exc").write_text("ran run\n")
    (folder / "corpora" / "wordnet_ic").mkdir()
    (folder / "corpora" / "wordnet_ic" / "ic-brown.dat").write_text("\n".join(counts) + "\n")
