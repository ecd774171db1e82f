"""From a reader to a reply: infer, diversify, choose styles and write; and the views built on those steps."""
