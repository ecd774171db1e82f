"""The style of what a boost adds to a score. It belongs to no rule."""

from dualdiv.predicates.style import Style

STYLE = Style(
    name="promoted",
    rank=9,
    evidence="item",
    sentences=dict.fromkeys(("reader.counted", "similar.counted"), "{item} is being promoted here."),
    label="Promoted",
    icon="M12 20V5M6 11l6-6 6 6",
    colours=("#5c5f12", "#d3d77a"),
    because="always",
)
