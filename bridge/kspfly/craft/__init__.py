"""The game's text formats, its part catalogue, and the importer of craft."""
