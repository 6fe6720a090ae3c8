"""Recommends models for a card. docs/models.md has the same table, with what each choice needs."""

AIMS = ("a draft", "a final", "a long take", "sound")
# For each size of card in GB, this names an entry for each aim, or None if no entry fits.
BY_CARD: dict[int, tuple[str | None, ...]] = {
    12: ("ltx", "wan2.2-5b", "vace-1.3b", None),
    16: ("ltx", "wan2.2-a14b-fast", "wan2.2-a14b-long", "ltx-2.5"),
    24: ("ltx", "wan2.2-a14b-fast", "wan2.2-a14b-long", "ltx-2.5"),
    48: ("ltx-distilled", "wan2.2-t2v-a14b-fast", "wan2.2-a14b-long", "ltx-2.5"),
    80: ("wan2.2-t2v-a14b-fast", "wan2.2-t2v-a14b", "helios-distilled", "ltx-2.5"),
}
# A card reports less memory than it is sold with: one of 48 GB may report 45.
_REPORTED_SHARE = 0.9


def recommendation(card_gb: float | None) -> str:
    """A card of unknown size, or below the table's smallest, gets the first row."""
    row = max((size for size in BY_CARD if size * _REPORTED_SHARE <= (card_gb or 0)), default=min(BY_CARD))
    choices = ", ".join(f"{model} for {aim}" for aim, model in zip(AIMS, BY_CARD[row], strict=True) if model)
    return (
        f"This machine has a GPU. For real video, add --model. With {row} GB, we recommend {choices}. "
        "docs/models.md says how much RAM and disk each needs."
    )
