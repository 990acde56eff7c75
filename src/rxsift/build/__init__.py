"""Raw CMS and OIG files in, labelled tables out."""
