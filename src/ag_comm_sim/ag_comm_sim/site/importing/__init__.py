"""Making a site from map files. This folder alone needs the `maps` extra to read them."""
